package fleetclock;

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Decides what this host and JVM can measure of what was asked. */
final class Planner {
    static final String CLOCKSOURCE_FILE = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    private static final int MOST_BURST_WORKERS = 4;

    private final Options options;
    private final boolean bursts;
    private final int workers;

    Planner(Options options, int cpus, String clocksourceFile) {
        this.options = options;
        bursts = Arrays.asList("hpet", "acpi_pm").contains(firstLine(clocksourceFile));
        workers = Math.min(cpus, options.maxWorkers > 0 ? options.maxWorkers : bursts ? MOST_BURST_WORKERS : cpus);
    }

    /** A plan for each part that can run. The reasons for the rest go into {@code skipped}. */
    List<Plan> plans(Map<String, String> skipped) {
        List<Plan> plans = new ArrayList<>();
        for (Part part : Part.values()) {
            List<Clock> clocks = options.clocks(part);
            if (clocks.isEmpty() || skip(skipped, part.label(), obstacle(part))) {
                continue;
            }
            if (clocks.contains(Clock.CACHED_SPIN) && skip(skipped, Clock.CACHED_SPIN.label(), spinObstacle())) {
                clocks.remove(Clock.CACHED_SPIN);
            }
            if (!clocks.isEmpty()) {
                plans.add(new Plan(options.profile, workers, bursts, options.cachePeriodMicros, clocks));
            }
        }
        return plans;
    }

    private static String obstacle(Part part) {
        if (part == Part.JNI && !Jni.library().isFile()) {
            return "there is no " + Jni.library().getName() + " beside the jar";
        }
        if (part == Part.FFM && Jvm.release() < Ffm.FIRST_RELEASE) {
            return "the foreign function API needs Java " + Ffm.FIRST_RELEASE + ", and this is Java " + Jvm.release();
        }
        return null;
    }

    private String spinObstacle() {
        if (workers < 2) {
            return "a spinning updater needs a CPU of its own, and only one worker is allowed";
        }
        if (bursts && options.maxWorkers == 0) {
            return "reading this clocksource without pause can stall the host; set a cap on workers to run it anyway";
        }
        return null;
    }

    private static boolean skip(Map<String, String> skipped, String what, String reason) {
        if (reason != null) {
            skipped.put(what, reason);
        }
        return reason != null;
    }

    private static String firstLine(String file) {
        try (BufferedReader reader = new BufferedReader(new FileReader(file))) {
            return reader.readLine();
        } catch (IOException hiddenBySandbox) {
            return null;
        }
    }
}
