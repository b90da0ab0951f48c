package fleetclock;

import java.time.Instant;
import java.util.Date;
import java.util.Locale;

/** The table of benchmarks. Rows are classes and not lambdas, which would slow the start of every JVM. */
public enum Clock {
    EMPTY_LOOP(Kind.BASELINE, 0) {
        @Override public long read() { return 1; }
    },
    CURRENT_TIME_MILLIS(Kind.NUMBER, Nanos.MILLI) {
        @Override public long read() { return System.currentTimeMillis(); }
    },
    NANO_TIME(Kind.NUMBER, 1) {
        @Override public long read() { return System.nanoTime(); }
    },
    INSTANT_NOW(Kind.OBJECT, 1) {
        @Override public Object readObject() { return Instant.now(); }
        @Override public long read() { return Nanos.of(Instant.now()); }
    },
    NEW_DATE(Kind.OBJECT, Nanos.MILLI) {
        @Override public Object readObject() { return new Date(); }
        @Override public long read() { return new Date().getTime(); }
    };

    /** What a call gives back. A baseline reads no clock, so it has no resolution and no scaling. */
    enum Kind { BASELINE, NUMBER, OBJECT }

    final Kind kind;
    final long unitNanos;

    Clock(Kind kind, long unitNanos) {
        this.kind = kind;
        this.unitNanos = unitNanos;
    }

    /** One reading, in the clock's own unit. */
    public abstract long read();

    /** The call that is timed in place of {@link #read} for a clock that makes objects. */
    public Object readObject() {
        return read();
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    static Clock labelled(String label) {
        return Options.choose("benchmark", label, values());
    }
}
