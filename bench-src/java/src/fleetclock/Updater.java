package fleetclock;

import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.locks.LockSupport;

/** The background thread that refreshes a cached clock. */
final class Updater extends Thread implements CacheCheck.Cache {
    private static volatile long millis;
    private static volatile Second second;

    private final Clock clock;
    private final long sleepNanos;
    private volatile long refreshedAt;
    private volatile boolean stopped;

    /** A second and its formatted date, replaced together. */
    static final class Second {
        final long epoch;
        final String date;

        Second(long epoch) {
            this.epoch = epoch;
            date = DateTimeFormatter.RFC_1123_DATE_TIME.format(Instant.ofEpochSecond(epoch).atOffset(ZoneOffset.UTC));
        }
    }

    /** The cache holds a reading as soon as this returns. */
    Updater(Clock clock, long sleepNanos) {
        this.clock = clock;
        this.sleepNanos = sleepNanos;
        refresh();
    }

    static long millis() {
        return millis;
    }

    static Second second() {
        return second;
    }

    @Override
    public void run() {
        while (!stopped) {
            refresh();
            if (clock == Clock.CACHED_SLEEP) {
                LockSupport.parkNanos(sleepNanos);
            } else if (clock == Clock.CACHED_SECONDS) {
                long untilNext = (second.epoch + 1) * Nanos.SECOND - Nanos.of(Instant.now());
                LockSupport.parkNanos(Math.min(Nanos.SECOND, untilNext));
            }
        }
    }

    @Override
    public long read() {
        return clock.read();
    }

    @Override
    public long refreshedAt() {
        return refreshedAt;
    }

    /** 0 for an updater that never sleeps. */
    long periodNanos() {
        return clock == Clock.CACHED_SECONDS ? Nanos.SECOND : clock == Clock.CACHED_SLEEP ? sleepNanos : 0;
    }

    long cpuNanos() {
        return ManagementFactory.getThreadMXBean().getThreadCpuTime(getId());
    }

    void finish() throws InterruptedException {
        stopped = true;
        LockSupport.unpark(this);
        join();
    }

    private void refresh() {
        long stamp = System.nanoTime();
        long now = System.currentTimeMillis();
        if (clock == Clock.CACHED_SECONDS) {
            second = new Second(now / 1000);
            // The first reading is taken in mid-second, and is as old as that second.
            stamp -= now % 1000 * Nanos.MILLI;
        } else {
            millis = now;
        }
        refreshedAt = stamp;
    }
}
