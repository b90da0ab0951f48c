package fleetclock;

/** Watches how a clock's readings advance. */
final class Resolution {
    private static final int READINGS_PER_PASS = 32;
    private static final int PASSES = 1000;
    // Two ticks of the slowest kernel timer.
    private static final long PATIENCE_NANOS = 21 * Nanos.MILLI;

    private final Clock clock;
    private long previous;
    private long smallest = Long.MAX_VALUE;
    private int steps;

    private Resolution(Clock clock) {
        this.clock = clock;
        previous = clock.read();
    }

    /** The smallest step between consecutive readings, in nanoseconds, or 0 if the clock did not move. */
    static long observe(Clock clock) {
        Resolution watch = new Resolution(clock);
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        for (int pass = 0; pass < PASSES || watch.steps < 2; pass++) {
            boolean late = System.nanoTime() - deadline > 0;
            watch.pass();
            if (late) {
                break;
            }
        }
        return watch.steps == 0 ? 0 : watch.smallest * clock.unitNanos;
    }

    private void pass() {
        for (int reading = 0; reading < READINGS_PER_PASS; reading++) {
            long now = clock.read();
            if (now > previous) {
                smallest = Math.min(smallest, now - previous);
                steps++;
            }
            previous = now;
        }
    }
}
