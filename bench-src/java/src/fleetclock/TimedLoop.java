package fleetclock;

import java.util.function.IntToLongFunction;

/** Makes a number of calls, and returns the nanoseconds that they took. One instance serves one thread. */
public final class TimedLoop implements IntToLongFunction {
    private static final int KEEP_MASK = 1023;

    private final Clock clock;
    private final boolean makesObjects;
    // Results end up in these fields, so that the compiler cannot drop a call or an allocation.
    private long digest;
    private Object kept;

    public TimedLoop(Clock clock, boolean makesObjects) {
        this.clock = clock;
        this.makesObjects = makesObjects;
    }

    @Override
    public long applyAsLong(int calls) {
        return makesObjects ? timeObjects(clock, calls) : timeNumbers(clock, calls);
    }

    private long timeNumbers(Clock source, int calls) {
        long mixed = digest;
        long start = System.nanoTime();
        for (int call = 0; call < calls; call++) {
            mixed = Long.rotateLeft(mixed, 1) + source.read();
        }
        long elapsed = System.nanoTime() - start;
        digest = mixed;
        return elapsed;
    }

    private long timeObjects(Clock source, int calls) {
        long start = System.nanoTime();
        for (int call = 0; call < calls; call++) {
            Object reading = source.readObject();
            // A rare store makes every object escape, without a write barrier in every call.
            if ((call & KEEP_MASK) == 0) {
                kept = reading;
            }
        }
        return System.nanoTime() - start;
    }
}
