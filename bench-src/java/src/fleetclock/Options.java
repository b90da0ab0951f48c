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
    private static final int MOST_WORKERS = 1_000_000;
    private static final int LONGEST_CACHE_PERIOD_MICROS = 100_000;

    Profile profile = Profile.DEFAULT;
    /** 0 where the operator set no cap. */
    int maxWorkers;
    int cachePeriodMicros = 1000;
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
            "  --profile NAME       smoke (about 1 s), default (about 3 s) or full (about 30 s)",
            "  --max-workers N      load at most N CPUs; the default is all, or 4 on hpet and acpi_pm",
            "  --only A,B           run these benchmarks, whether or not the profile includes them",
            "  --jvm-flag FLAG      pass FLAG to the JVMs that measure; may be repeated",
            "  --cache-period-us N  how long the updater of cached_sleep sleeps; the default is 1000",
            "  --json               print one line of JSON in place of the table",
            "  --help               print this text",
            "",
            "Benchmarks:",
            "  " + labels(Clock.values(), "\n  "));
    }

    List<Clock> clocks(Part part) {
        List<Clock> clocks = new ArrayList<>();
        for (Clock clock : Clock.values()) {
            if (clock.part == part && (only.isEmpty() ? profile.compareTo(part.from) >= 0 : only.contains(clock))) {
                clocks.add(clock);
            }
        }
        return clocks;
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
                maxWorkers = number(name, required(name, value), MOST_WORKERS);
                break;
            case "--cache-period-us":
                cachePeriodMicros = number(name, required(name, value), LONGEST_CACHE_PERIOD_MICROS);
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

    private static int number(String name, String value, int most) {
        if (!value.matches("[1-9][0-9]{0,8}") || Integer.parseInt(value) > most) {
            throw new Failure(name + " needs a whole number from 1 to " + most + ", not '" + value + "'");
        }
        return Integer.parseInt(value);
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
