package fleetclock;

import java.util.Arrays;
import java.util.function.IntToLongFunction;

/** The batches that one thread has timed for one benchmark. */
final class Batches {
    private final IntToLongFunction loop;
    private final int callsPerBatch;
    private long[] nanos = new long[256];
    private int count;

    Batches(Benchmark benchmark) {
        loop = benchmark.newLoop();
        callsPerBatch = benchmark.callsPerBatch;
    }

    /** Runs at least one batch, and stops after the first that ends past the deadline. Returns the time then. */
    long runUntil(long deadline) {
        long now;
        do {
            if (count == nanos.length) {
                nanos = Arrays.copyOf(nanos, count * 2);
            }
            nanos[count++] = loop.applyAsLong(callsPerBatch);
            now = System.nanoTime();
        } while (now - deadline < 0);
        return now;
    }

    long calls() {
        return (long) count * callsPerBatch;
    }

    /** The cost of a call in up to {@code limit} batches, taken evenly from first to last. */
    long[] picosPerCall(int limit) {
        long[] picos = new long[Math.min(limit, count)];
        for (int index = 0; index < picos.length; index++) {
            picos[index] = nanos[(int) ((long) index * count / picos.length)] * 1000 / callsPerBatch;
        }
        return picos;
    }
}
