package fleetclock;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.function.IntToLongFunction;

/** One clock's timed loop, compiled and sized for this host. */
final class Benchmark {
    // HotSpot asks C2 for a method at 600 calls and 15,000 iterations. The fork waits for each compilation,
    // so these counts reach C2 code on any host, however slow.
    private static final int WARM_UP_BATCHES = 1000;
    private static final int WARM_UP_CALLS = 32;
    private static final int PILOT_TRIES = 3;
    private static final int MOST_CALLS = 1 << 28;

    final Clock clock;
    final int callsPerBatch;
    private final Class<?> loopClass;

    Benchmark(Clock clock, long batchNanos) throws IOException {
        this.clock = clock;
        loopClass = new LoopLoader().copy();
        IntToLongFunction loop = newLoop();
        for (int batch = 0; batch < WARM_UP_BATCHES; batch++) {
            loop.applyAsLong(WARM_UP_CALLS);
        }
        callsPerBatch = callsThatLast(batchNanos, loop);
    }

    IntToLongFunction newLoop() {
        try {
            return (IntToLongFunction) loopClass.getConstructor(Clock.class, boolean.class)
                .newInstance(clock, clock.kind == Clock.Kind.OBJECT);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException(error);
        }
    }

    static int callsThatLast(long nanos, IntToLongFunction loop) {
        for (int calls = 1; calls < MOST_CALLS; calls *= 4) {
            long fastest = Long.MAX_VALUE;
            for (int attempt = 0; attempt < PILOT_TRIES; attempt++) {
                fastest = Math.min(fastest, loop.applyAsLong(calls));
            }
            if (fastest >= nanos / 4) {
                return (int) Math.max(1, Math.min(MOST_CALLS, (double) calls * nanos / fastest));
            }
        }
        return MOST_CALLS;
    }

    /** Gives each clock its own copy of the loop, where the compiler sees one clock only and inlines it. */
    private static final class LoopLoader extends ClassLoader {
        LoopLoader() {
            super(Clock.class.getClassLoader());
        }

        Class<?> copy() throws IOException {
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            byte[] chunk = new byte[4096];
            try (InputStream stream = Clock.class.getResourceAsStream("TimedLoop.class")) {
                for (int size = stream.read(chunk); size > 0; size = stream.read(chunk)) {
                    code.write(chunk, 0, size);
                }
            }
            return defineClass(TimedLoop.class.getName(), code.toByteArray(), 0, code.size());
        }
    }
}
