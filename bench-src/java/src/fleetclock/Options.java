package fleetclock;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/** The command line. */
final class Options {
    Profile profile = Profile.DEFAULT;
    /** 0 where the operator set no cap. */
    int maxWorkers;
    boolean json;
    boolean help;
    final List<String> jvmFlags = new ArrayList<>();
    private final Set<Clock> only = EnumSet.noneOf(Clock.class);

    Options(String... arguments) {
        Deque<String> words = new ArrayDeque<>(Arrays.asList(arguments));
        while (!words.isEmpty()) {
            String[] parts = words.pop().split("=", 2);
            if ("--json".equals(parts[0])) {
                json = true;
            } else if ("--help".equals(parts[0]) || "-h".equals(parts[0])) {
                help = true;
            } else {
                set(parts[0], parts.length > 1 ? parts[1] : words.poll());
            }
        }
    }

    static String usage() {
        return String.join("\n",
            "Usage: java -jar fleetclock-bench.jar [options]",
            "Measures what reading the time costs in this JVM.",
            "",
            "  --profile NAME    smoke (about 1 s), default (about 3 s) or full (about 30 s)",
            "  --max-workers N   load at most N CPUs; the default is all, or 4 on hpet and acpi_pm",
            "  --only A,B        run only these benchmarks",
            "  --jvm-flag FLAG   pass FLAG to the JVMs that measure; may be repeated",
            "  --json            print one line of JSON in place of the table",
            "  --help            print this text",
            "",
            "Benchmarks:",
            "  " + labels(Clock.values(), "\n  "));
    }

    List<Clock> clocks() {
        return new ArrayList<>(only.isEmpty() ? EnumSet.allOf(Clock.class) : only);
    }

    static <T extends Enum<T>> T choose(String what, String label, T[] choices) {
        for (T choice : choices) {
            if (choice.name().toLowerCase(Locale.ROOT).equals(label)) {
                return choice;
            }
        }
        throw new Failure("there is no " + what + " '" + label + "'. Choose from: " + labels(choices, ", "));
    }

    private void set(String name, String value) {
        switch (name) {
            case "--profile":
                profile = choose("profile", required(name, value), Profile.values());
                break;
            case "--max-workers":
                if (!required(name, value).matches("[1-9][0-9]{0,8}")) {
                    throw new Failure(name + " needs a whole number from 1 up, not '" + value + "'");
                }
                maxWorkers = Integer.parseInt(value);
                break;
            case "--only":
                for (String label : required(name, value).split(",", -1)) {
                    only.add(Clock.labelled(label.trim()));
                }
                break;
            case "--jvm-flag":
                if (!required(name, value).startsWith("-")) {
                    throw new Failure(name + " needs a flag that starts with a dash, not '" + value + "'");
                }
                jvmFlags.add(value);
                break;
            default:
                throw new Failure("there is no option '" + name + "'. See --help");
        }
    }

    private static String required(String name, String value) {
        if (value == null) {
            throw new Failure(name + " needs a value. See --help");
        }
        return value;
    }

    private static String labels(Enum<?>[] choices, String separator) {
        StringJoiner labels = new StringJoiner(separator);
        for (Enum<?> choice : choices) {
            labels.add(choice.name().toLowerCase(Locale.ROOT));
        }
        return labels.toString();
    }
}
