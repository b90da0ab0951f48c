package fleetclock;

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What each fork measures, on how many threads, and for how long. */
final class Plan {
    static final String CLOCKSOURCE_FILE = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    /** With more threads making objects in a small heap, the collector would be measured and not the clock. */
    static final int MOST_ALLOCATING_WORKERS = 16;
    private static final int MOST_BURST_WORKERS = 4;
    private static final long BURST_NANOS = 10 * Nanos.MILLI;
    private static final long START_UP_NANOS = 200 * Nanos.MILLI;
    private static final long CREW_START_NANOS = 10 * Nanos.MILLI;

    final Profile profile;
    final int workers;
    /** Whether the clocksource is one device that all CPUs queue for, so that hammering it stalls the host. */
    final boolean bursts;
    final List<Clock> clocks;

    private Plan(Profile profile, int workers, boolean bursts, List<Clock> clocks) {
        this.profile = profile;
        this.workers = workers;
        this.bursts = bursts;
        this.clocks = clocks;
    }

    static Plan of(Options options, int cpus, String clocksourceFile) {
        boolean bursts = Arrays.asList("hpet", "acpi_pm").contains(firstLine(clocksourceFile));
        int cap = options.maxWorkers > 0 ? options.maxWorkers : bursts ? MOST_BURST_WORKERS : cpus;
        return new Plan(options.profile, Math.min(cap, cpus), bursts, options.clocks());
    }

    static Plan fromArguments(String[] words) {
        List<Clock> clocks = new ArrayList<>();
        for (int index = 3; index < words.length; index++) {
            clocks.add(Clock.valueOf(words[index]));
        }
        return new Plan(Profile.valueOf(words[0]), Integer.parseInt(words[1]), Boolean.parseBoolean(words[2]), clocks);
    }

    List<String> toArguments() {
        List<String> words = new ArrayList<>(Arrays.asList(profile.name(), "" + workers, "" + bursts));
        for (Clock clock : clocks) {
            words.add(clock.name());
        }
        return words;
    }

    /** 2, 4, 8 and so on, ending with the most that this clock may have. */
    List<Integer> scalingCounts(Clock clock) {
        int most = clock.kind == Clock.Kind.OBJECT ? Math.min(workers, MOST_ALLOCATING_WORKERS) : workers;
        List<Integer> counts = new ArrayList<>();
        for (int count = 1; count < most && clock.kind != Clock.Kind.BASELINE; count *= 2) {
            counts.add(Math.min(count * 2, most));
        }
        return counts;
    }

    long windowNanos() {
        long shared = profile.scalingMillis * Nanos.MILLI / Math.max(1, windows());
        long window = Math.min(profile.windowMillis * Nanos.MILLI, shared);
        return bursts ? Math.min(window, BURST_NANOS) : window;
    }

    int heapMegabytes() {
        return 12 + 4 * Math.min(workers, MOST_ALLOCATING_WORKERS);
    }

    /** How long a fork should take on real hardware. */
    long forkNanos() {
        long single = clocks.size() * profile.singleMillis * Nanos.MILLI;
        return START_UP_NANOS + single + windows() * (CREW_START_NANOS + windowNanos() * (bursts ? 2 : 1));
    }

    private int windows() {
        int windows = 0;
        for (Clock clock : clocks) {
            windows += scalingCounts(clock).size();
        }
        return windows;
    }

    private static String firstLine(String file) {
        try (BufferedReader reader = new BufferedReader(new FileReader(file))) {
            return reader.readLine();
        } catch (IOException hiddenBySandbox) {
            return null;
        }
    }
}
