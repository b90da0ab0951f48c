package fleetclock;

/** Linux's numbers for its clocks, which are the same on every architecture. */
final class ClockId {
    static final int REALTIME = 0;
    static final int MONOTONIC = 1;
    static final int REALTIME_COARSE = 5;
    static final int MONOTONIC_COARSE = 6;

    private ClockId() { }
}
