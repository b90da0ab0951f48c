package fleetclock;

import java.time.Instant;
import java.util.Date;
import java.util.Locale;

/** The table of benchmarks. Rows are classes and not lambdas, which would slow the start of every JVM. */
public enum Clock {
    EMPTY_LOOP(Part.STANDARD, Kind.BASELINE, 0) {
        @Override public long read() { return 1; }
    },
    CURRENT_TIME_MILLIS(Part.STANDARD, Kind.NUMBER, Nanos.MILLI) {
        @Override public long read() { return System.currentTimeMillis(); }
    },
    NANO_TIME(Part.STANDARD, Kind.NUMBER, 1) {
        @Override public long read() { return System.nanoTime(); }
    },
    INSTANT_NOW(Part.STANDARD, Kind.OBJECT, 1) {
        @Override public Object readObject() { return Instant.now(); }
        @Override public long read() { return Nanos.of(Instant.now()); }
    },
    NEW_DATE(Part.STANDARD, Kind.OBJECT, Nanos.MILLI) {
        @Override public Object readObject() { return new Date(); }
        @Override public long read() { return new Date().getTime(); }
    },

    JNI_EMPTY(Part.JNI, Kind.BASELINE, 0) {
        @Override public long read() { return Jni.empty(); }
    },
    JNI_REALTIME(Part.JNI, Kind.NUMBER, 1) {
        @Override public long read() { return Jni.nanos(ClockId.REALTIME); }
    },
    JNI_MONOTONIC(Part.JNI, Kind.NUMBER, 1) {
        @Override public long read() { return Jni.nanos(ClockId.MONOTONIC); }
    },
    JNI_REALTIME_COARSE(Part.JNI, Kind.NUMBER, 1) {
        @Override public long read() { return Jni.nanos(ClockId.REALTIME_COARSE); }
    },
    JNI_MONOTONIC_COARSE(Part.JNI, Kind.NUMBER, 1) {
        @Override public long read() { return Jni.nanos(ClockId.MONOTONIC_COARSE); }
    },

    FFM_EMPTY(Part.FFM, Kind.BASELINE, 0) {
        @Override public long read() { return Ffm.empty(); }
    },
    FFM_REALTIME(Part.FFM, Kind.NUMBER, 1) {
        @Override public long read() { return Ffm.nanos(ClockId.REALTIME); }
    },
    FFM_MONOTONIC(Part.FFM, Kind.NUMBER, 1) {
        @Override public long read() { return Ffm.nanos(ClockId.MONOTONIC); }
    },
    FFM_REALTIME_COARSE(Part.FFM, Kind.NUMBER, 1) {
        @Override public long read() { return Ffm.nanos(ClockId.REALTIME_COARSE); }
    },
    FFM_MONOTONIC_COARSE(Part.FFM, Kind.NUMBER, 1) {
        @Override public long read() { return Ffm.nanos(ClockId.MONOTONIC_COARSE); }
    },

    CACHED_SLEEP(Part.CACHED, Kind.NUMBER, Nanos.MILLI) {
        @Override public long read() { return Updater.millis(); }
    },
    CACHED_SPIN(Part.CACHED, Kind.NUMBER, Nanos.MILLI) {
        @Override public long read() { return Updater.millis(); }
    },
    CACHED_SECONDS(Part.CACHED, Kind.OBJECT, Nanos.SECOND) {
        @Override public Object readObject() { return Updater.second().date; }
        @Override public long read() { return Updater.second().epoch; }
    };

    /** What a call gives back. A baseline reads no clock, so it has no resolution and no scaling. */
    enum Kind { BASELINE, NUMBER, OBJECT }

    final Part part;
    final Kind kind;
    final long unitNanos;

    Clock(Part part, Kind kind, long unitNanos) {
        this.part = part;
        this.kind = kind;
        this.unitNanos = unitNanos;
    }

    /** One reading, in the clock's own unit. */
    public abstract long read();

    /** The call that is timed in place of {@link #read} for a clock that makes objects. */
    public Object readObject() {
        return read();
    }

    boolean allocates() {
        return part == Part.STANDARD && kind == Kind.OBJECT;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    static Clock labelled(String label) {
        return Options.choose("benchmark", label, values());
    }
}
