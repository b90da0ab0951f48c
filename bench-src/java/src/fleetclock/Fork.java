package fleetclock;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** The program that a fresh JVM runs: it measures its plan once, and reports to its parent. */
public final class Fork {
    private static final long SHORTEST_BATCH_NANOS = 200 * Nanos.MICRO;
    private static final long LONGEST_BATCH_NANOS = 40 * Nanos.MILLI;
    private static final int CLOCK_STEPS_PER_BATCH = 200;
    /** A turn is long enough that most of its batches find the caches warm. */
    private static final long TURN_NANOS = 2 * Nanos.MILLI;
    private static final long CACHE_CHECK_NANOS = 300 * Nanos.MILLI;
    private static final long REHEARSAL_NANOS = 30 * Nanos.MILLI;
    private static final int PRECISION_SAMPLES = 1000;

    private final Plan plan;
    private final Records records = new Records();

    private Fork(Plan plan) {
        this.plan = plan;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Lifeline.hold();
        Fork fork = new Fork(Plan.fromArguments(arguments));
        fork.measure();
        fork.records.send();
    }

    private void measure() throws IOException, InterruptedException {
        if (plan.part == Part.JNI) {
            Jni.load();
        }
        if (plan.part == Part.CACHED) {
            for (Clock clock : plan.clocks) {
                measureCache(clock);
            }
        } else {
            measureCosts(plan.clocks);
        }
        if (plan.clocks.contains(Clock.INSTANT_NOW)) {
            measureInstantPrecision();
        }
    }

    private void measureCosts(List<Clock> clocks) throws IOException, InterruptedException {
        List<Benchmark> benchmarks = prepare(clocks);
        measureOneThread(benchmarks);
        measureScaling(benchmarks);
    }

    private List<Benchmark> prepare(List<Clock> clocks) throws IOException {
        List<Benchmark> benchmarks = new ArrayList<>();
        // The measuring clock's observed step is the greater of its cost and its resolution.
        long step = Resolution.observe(Clock.NANO_TIME);
        long batch = Math.max(SHORTEST_BATCH_NANOS, Math.min(LONGEST_BATCH_NANOS, step * CLOCK_STEPS_PER_BATCH));
        for (Clock clock : clocks) {
            if (clock.read() < 0 && clock != Clock.NANO_TIME) {
                throw new Failure("the kernel refuses the clock of " + clock.label());
            }
            long start = System.nanoTime();
            benchmarks.add(new Benchmark(clock, batch));
            long resolution = clock.kind == Clock.Kind.BASELINE ? 0 : Resolution.observe(clock);
            if (resolution > 0) {
                records.figure(clock, 1, Figure.RESOLUTION, resolution);
            }
            rest(System.nanoTime() - start);
        }
        return benchmarks;
    }

    /** The benchmarks take turns, so that noise falls on all alike. */
    private void measureOneThread(List<Benchmark> benchmarks) {
        List<Batches> all = new ArrayList<>();
        for (Benchmark benchmark : benchmarks) {
            all.add(new Batches(benchmark));
        }
        long deadline = System.nanoTime() + all.size() * plan.singleNanos();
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

    private void measureScaling(List<Benchmark> benchmarks) throws InterruptedException {
        for (Benchmark benchmark : benchmarks) {
            if (plan.part == Part.FFM && !plan.scalingCounts(benchmark.clock).isEmpty()) {
                // A new thread's first call makes its buffer, and the loop is compiled again to allow for that.
                new Scaling(benchmark, 1, plan.windowNanos()).run();
            }
            for (int threads : plan.scalingCounts(benchmark.clock)) {
                new Scaling(benchmark, threads, plan.windowNanos()).measure(records);
                rest(plan.windowNanos());
            }
        }
    }

    private void measureCache(Clock clock) throws IOException, InterruptedException {
        Updater updater = new Updater(clock, plan.cachePeriodMicros * Nanos.MICRO);
        updater.start();
        measureCosts(Collections.singletonList(clock));

        // A whole period at least, so that readings of every age are seen.
        long window = Math.max(CACHE_CHECK_NANOS, updater.periodNanos() + updater.periodNanos() / 50);
        int busyThreads = plan.bursts ? 0 : plan.mostReaders(clock);
        // A rehearsal, so that the compiler does not compete with the updater during the check.
        new CacheCheck(updater, clock.unitNanos, REHEARSAL_NANOS, busyThreads).measure();
        CacheCheck check = new CacheCheck(updater, clock.unitNanos, window, busyThreads);
        long cpuBefore = updater.cpuNanos();
        long start = System.nanoTime();
        Map<Figure, Double> figures = check.measure();
        figures.put(Figure.UPDATER_CPU_SHARE, (double) (updater.cpuNanos() - cpuBefore) / (System.nanoTime() - start));
        figures.put(Figure.PERIOD, (double) updater.periodNanos());
        updater.finish();
        for (Map.Entry<Figure, Double> figure : figures.entrySet()) {
            records.figure(clock, 1, figure.getKey(), figure.getValue());
        }
    }

    private void measureInstantPrecision() {
        int finerThanMilli = 0;
        int finerThanMicro = 0;
        for (int sample = 0; sample < PRECISION_SAMPLES; sample++) {
            int nanos = Instant.now().getNano();
            finerThanMilli += nanos % Nanos.MILLI == 0 ? 0 : 1;
            finerThanMicro += nanos % Nanos.MICRO == 0 ? 0 : 1;
        }
        records.figure(Clock.INSTANT_NOW, 1, Figure.SAMPLES, PRECISION_SAMPLES);
        records.figure(Clock.INSTANT_NOW, 1, Figure.FINER_THAN_MILLI, finerThanMilli);
        records.figure(Clock.INSTANT_NOW, 1, Figure.FINER_THAN_MICRO, finerThanMicro);
    }

    private void rest(long nanos) {
        if (plan.bursts) {
            LockSupport.parkNanos(nanos);
        }
    }
}
