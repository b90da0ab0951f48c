package fleetclock;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** The program that a fresh JVM runs: it measures its plan once, and reports to its parent. */
public final class Fork {
    private static final long SHORTEST_BATCH_NANOS = 200 * Nanos.MICRO;
    private static final long LONGEST_BATCH_NANOS = 40 * Nanos.MILLI;
    private static final int CLOCK_STEPS_PER_BATCH = 200;
    /** A turn is long enough that most of its batches find the caches warm. */
    private static final long TURN_NANOS = 2 * Nanos.MILLI;

    private final Plan plan;
    private final Records records = new Records();
    private final List<Benchmark> benchmarks = new ArrayList<>();

    private Fork(Plan plan) {
        this.plan = plan;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Lifeline.hold();
        Fork fork = new Fork(Plan.fromArguments(arguments));
        fork.prepare();
        fork.measureOneThread();
        fork.measureScaling();
        fork.records.send();
    }

    private void prepare() throws IOException {
        // The measuring clock's observed step is the greater of its cost and its resolution.
        long step = Resolution.observe(Clock.NANO_TIME);
        long batch = Math.max(SHORTEST_BATCH_NANOS, Math.min(LONGEST_BATCH_NANOS, step * CLOCK_STEPS_PER_BATCH));
        for (Clock clock : plan.clocks) {
            long start = System.nanoTime();
            benchmarks.add(new Benchmark(clock, batch));
            long resolution = clock.kind == Clock.Kind.BASELINE ? 0 : Resolution.observe(clock);
            if (resolution > 0) {
                records.figure(clock, 1, Figure.RESOLUTION, resolution);
            }
            rest(System.nanoTime() - start);
        }
    }

    /** The benchmarks take turns, so that noise falls on all alike. */
    private void measureOneThread() {
        List<Batches> all = new ArrayList<>();
        for (Benchmark benchmark : benchmarks) {
            all.add(new Batches(benchmark));
        }
        long deadline = System.nanoTime() + all.size() * plan.profile.singleMillis * Nanos.MILLI;
        do {
            for (Batches batches : all) {
                batches.runUntil(System.nanoTime() + TURN_NANOS);
                rest(TURN_NANOS);
            }
        } while (System.nanoTime() - deadline < 0);
        for (int index = 0; index < all.size(); index++) {
            records.costs(benchmarks.get(index).clock, all.get(index));
        }
    }

    private void measureScaling() throws InterruptedException {
        for (Benchmark benchmark : benchmarks) {
            for (int threads : plan.scalingCounts(benchmark.clock)) {
                new Scaling(benchmark, threads, plan.windowNanos()).measure(records);
                rest(plan.windowNanos());
            }
        }
    }

    private void rest(long nanos) {
        if (plan.bursts) {
            LockSupport.parkNanos(nanos);
        }
    }
}
