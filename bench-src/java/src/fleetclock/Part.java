package fleetclock;

import java.util.Locale;

/** Clocks that are measured in the same forks. A part that crashes its JVM takes no other part with it. */
enum Part {
    STANDARD(Profile.SMOKE, 200),
    JNI(Profile.DEFAULT, 150),
    FFM(Profile.FULL, 1500),
    CACHED(Profile.FULL, 2500);

    /** The shortest profile that includes it. */
    final Profile from;
    /** What a fork spends on other things than timed batches. */
    final int overheadMillis;

    Part(Profile from, int overheadMillis) {
        this.from = from;
        this.overheadMillis = overheadMillis;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
