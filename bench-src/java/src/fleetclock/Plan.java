package fleetclock;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What each fork of one part measures, on how many threads, and for how long. */
final class Plan {
    /** With more threads making objects in a small heap, the collector would be measured and not the clock. */
    static final int MOST_ALLOCATING_WORKERS = 16;
    private static final int OPTIONAL_PART_FORKS = 3;
    private static final long BURST_NANOS = 10 * Nanos.MILLI;
    private static final long CREW_START_NANOS = 10 * Nanos.MILLI;

    final Profile profile;
    final int workers;
    /** Whether to rest as long as we read, to spare a clocksource that all CPUs queue for. */
    final boolean bursts;
    final int cachePeriodMicros;
    final List<Clock> clocks;
    final Part part;

    Plan(Profile profile, int workers, boolean bursts, int cachePeriodMicros, List<Clock> clocks) {
        this.profile = profile;
        this.workers = workers;
        this.bursts = bursts;
        this.cachePeriodMicros = cachePeriodMicros;
        this.clocks = clocks;
        part = clocks.get(0).part;
    }

    static Plan fromArguments(String[] words) {
        List<Clock> clocks = new ArrayList<>();
        for (int index = 4; index < words.length; index++) {
            clocks.add(Clock.valueOf(words[index]));
        }
        return new Plan(Profile.valueOf(words[0]), Integer.parseInt(words[1]), Boolean.parseBoolean(words[2]),
            Integer.parseInt(words[3]), clocks);
    }

    List<String> toArguments() {
        List<String> words =
            new ArrayList<>(Arrays.asList(profile.name(), "" + workers, "" + bursts, "" + cachePeriodMicros));
        for (Clock clock : clocks) {
            words.add(clock.name());
        }
        return words;
    }

    int forks() {
        return part == Part.STANDARD ? profile.forks : Math.min(profile.forks, OPTIONAL_PART_FORKS);
    }

    /** The threads that may read this clock at once. A spinning updater takes one worker's place. */
    int mostReaders(Clock clock) {
        if (clock.allocates()) {
            return Math.min(workers, MOST_ALLOCATING_WORKERS);
        }
        return clock == Clock.CACHED_SPIN ? workers - 1 : workers;
    }

    /** 2, 4, 8 and so on, ending with the most readers. Shorter profiles have time for the standard clocks only. */
    List<Integer> scalingCounts(Clock clock) {
        List<Integer> counts = new ArrayList<>();
        if (clock.kind != Clock.Kind.BASELINE && (part == Part.STANDARD || profile == Profile.FULL)) {
            for (int count = 1; count < mostReaders(clock); count *= 2) {
                counts.add(Math.min(count * 2, mostReaders(clock)));
            }
        }
        return counts;
    }

    /** For each benchmark on one thread. */
    long singleNanos() {
        return profile.singleMillis * Nanos.MILLI / (part == Part.STANDARD ? 1 : 2);
    }

    /** For each benchmark at each greater number of threads. */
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
        return part.overheadMillis * Nanos.MILLI + clocks.size() * singleNanos()
            + windows() * (CREW_START_NANOS + windowNanos() * (bursts ? 2 : 1));
    }

    private int windows() {
        int windows = 0;
        for (Clock clock : clocks) {
            windows += scalingCounts(clock).size();
        }
        return windows;
    }
}
