package fleetclock;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Describes this JVM, and says how to start another like it. */
final class Jvm {
    private Jvm() { }

    static Map<String, String> fields() {
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("vendor", System.getProperty("java.vendor"));
        fields.put("version", System.getProperty("java.version"));
        fields.put("name", System.getProperty("java.vm.name"));
        return fields;
    }

    /** 8 for Java 1.8, 17 for Java 17. */
    static int release() {
        String version = System.getProperty("java.specification.version");
        return Integer.parseInt(version.substring(version.indexOf('.') + 1));
    }

    /** The command up to the main class. The operator's flags replace our heap and collector, and override the rest. */
    static List<String> command(int heapMegabytes, List<String> flags) {
        List<String> command = new ArrayList<>();
        command.add(new File(System.getProperty("java.home"), "bin/java").getPath());
        command.add("-XX:-BackgroundCompilation");
        // These leave no file behind, even after a crash.
        command.addAll(Arrays.asList("-XX:-UsePerfData", "-XX:+SuppressFatalErrorMessage"));
        if (release() > 8) {
            command.add("-XX:-CreateCoredumpOnCrash");
        }
        if (release() >= Ffm.FIRST_RELEASE) {
            command.add("--enable-native-access=ALL-UNNAMED");
        }
        if (!anyMatches(flags, "-XX:\\+Use\\w+GC")) {
            command.add("-XX:+UseSerialGC");
        }
        if (!anyMatches(flags, "-Xm[nsx].*|-XX:\\w*(HeapSize|NewSize|RAM)\\w*=.*")) {
            // Touched beforehand, so that no batch pays for page faults.
            command.addAll(Arrays.asList("-Xms" + heapMegabytes + "m", "-Xmx" + heapMegabytes + "m",
                "-Xmn" + (heapMegabytes - 8) + "m", "-XX:+AlwaysPreTouch"));
        }
        command.addAll(flags);
        command.addAll(Arrays.asList("-cp", System.getProperty("java.class.path")));
        return command;
    }

    private static boolean anyMatches(List<String> flags, String pattern) {
        for (String flag : flags) {
            if (flag.matches(pattern)) {
                return true;
            }
        }
        return false;
    }
}
