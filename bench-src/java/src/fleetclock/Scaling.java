package fleetclock;

/** Times one benchmark on several threads at once. */
final class Scaling extends Crew {
    private final Benchmark benchmark;
    private final long windowNanos;
    private final Batches[] batches;
    private final long[] ends;

    Scaling(Benchmark benchmark, int threads, long windowNanos) {
        super(threads);
        this.benchmark = benchmark;
        this.windowNanos = windowNanos;
        batches = new Batches[threads];
        ends = new long[threads];
        for (int member = 0; member < threads; member++) {
            batches[member] = new Batches(benchmark);
        }
    }

    @Override
    void work(int member, long start) {
        ends[member] = batches[member].runUntil(start + windowNanos);
    }

    void measure(Records records) throws InterruptedException {
        long start = run();
        long calls = 0;
        long elapsed = 0;
        for (int member = 0; member < size; member++) {
            calls += batches[member].calls();
            elapsed = Math.max(elapsed, ends[member] - start);
        }
        records.costs(benchmark.clock, batches);
        records.figure(benchmark.clock, size, Figure.CALLS_PER_SECOND, (double) calls * Nanos.SECOND / elapsed);
    }
}
