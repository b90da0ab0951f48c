package fleetclock;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Two threads hold a cached clock against the real one, against its own past, and against each other. */
final class CacheCheck extends Crew {
    private static final int AGE_SAMPLES = 997;
    private static final long NAP_NANOS = 100 * Nanos.MICRO;

    /** A wall clock, in units of whole milliseconds. */
    interface Cache {
        long read();

        /** The nanoTime at which the current reading was taken. */
        long refreshedAt();
    }

    private final Cache cache;
    private final long unitNanos;
    private final long windowNanos;
    private final int busyThreads;
    private final Watcher[] watchers = {new Watcher(), new Watcher()};

    /** The threads beyond {@code busyThreads} nap between checks, and so need no CPU of their own. */
    CacheCheck(Cache cache, long unitNanos, long windowNanos, int busyThreads) {
        super(2);
        this.cache = cache;
        this.unitNanos = unitNanos;
        this.windowNanos = windowNanos;
        this.busyThreads = busyThreads;
    }

    @Override
    void work(int member, long start) {
        Watcher watcher = watchers[member];
        long elapsed;
        do {
            long age = watcher.check(watchers[1 - member]);
            elapsed = System.nanoTime() - start;
            // Sampled evenly in time, so that the median is the one a caller meets.
            if (elapsed > watcher.sampleDue) {
                watcher.ages.add((double) age);
                watcher.sampleDue = elapsed + windowNanos / AGE_SAMPLES;
            }
            if (member >= busyThreads) {
                LockSupport.parkNanos(NAP_NANOS);
            }
        } while (elapsed < windowNanos);
    }

    Map<Figure, Double> measure() throws InterruptedException {
        run();
        Watcher first = watchers[0];
        Watcher second = watchers[1];
        double checks = first.checks + second.checks;
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        figures.put(Figure.CHECKS, checks);
        figures.put(Figure.STALE_MEDIAN, new Sample(first.ages).median());
        figures.put(Figure.STALE_WORST, (double) Math.max(first.worstAge, second.worstAge));
        figures.put(Figure.BACKWARDS_WITHIN, (double) first.behindSelf + second.behindSelf);
        figures.put(Figure.BACKWARDS_BETWEEN, (double) first.behindOther + second.behindOther);
        figures.put(Figure.OUTSIDE_SHARE, (first.outside + second.outside) / checks);
        if (first.smallestStep != Long.MAX_VALUE) {
            figures.put(Figure.RESOLUTION, (double) first.smallestStep * unitNanos);
        }
        return figures;
    }

    private final class Watcher {
        private final List<Double> ages = new ArrayList<>();
        private volatile long latest;
        private long sampleDue = -1;
        private long smallestStep = Long.MAX_VALUE;
        private long worstAge;
        private long checks;
        private long behindSelf;
        private long behindOther;
        private long outside;

        /** Returns the reading's age. Each reference is read first, so a thread that is held up blames no one. */
        long check(Watcher other) {
            long seenByOther = other.latest;
            long age = Math.max(0, System.nanoTime() - cache.refreshedAt());
            long before = System.currentTimeMillis() * Nanos.MILLI / unitNanos;
            long reading = cache.read();
            long after = System.currentTimeMillis() * Nanos.MILLI / unitNanos;

            long previous = latest;
            checks++;
            behindSelf += reading < previous ? 1 : 0;
            behindOther += reading < seenByOther ? 1 : 0;
            outside += reading < before || reading > after ? 1 : 0;
            worstAge = Math.max(worstAge, age);
            if (previous != 0 && reading > previous) {
                smallestStep = Math.min(smallestStep, reading - previous);
            }
            latest = reading;
            return age;
        }
    }
}
