package fleetclock;

/** How long a run spends. Times are for one fork, in milliseconds. */
enum Profile {
    SMOKE(2, 20, 15, 200),
    DEFAULT(4, 35, 30, 1200),
    FULL(7, 200, 120, 2000);

    final int forks;
    /** For each benchmark on one thread. */
    final int singleMillis;
    /** For each benchmark at each greater number of threads. */
    final int windowMillis;
    /** For all those windows together; on a large host they shrink to fit. */
    final int scalingMillis;

    Profile(int forks, int singleMillis, int windowMillis, int scalingMillis) {
        this.forks = forks;
        this.singleMillis = singleMillis;
        this.windowMillis = windowMillis;
        this.scalingMillis = scalingMillis;
    }
}
