package fleetclock;

import java.util.concurrent.atomic.AtomicInteger;

/** Threads that are released together, each to do the same work. The JVM cannot pin them. */
abstract class Crew {
    // Time for the scheduler to move new threads on to CPUs of their own.
    private static final long SETTLE_NANOS = 4 * Nanos.MILLI;

    final int size;
    private final AtomicInteger arrived = new AtomicInteger();
    private volatile long release;
    private volatile boolean released;

    Crew(int size) {
        this.size = size;
    }

    abstract void work(int member, long start);

    /** Waits for all the work, and returns the time of the release. */
    final long run() throws InterruptedException {
        Thread[] threads = new Thread[size];
        for (int member = 0; member < size; member++) {
            threads[member] = new Member(member);
            threads[member].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return release;
    }

    private final class Member extends Thread {
        private final int number;

        Member(int number) {
            this.number = number;
        }

        @Override
        public void run() {
            if (arrived.incrementAndGet() == size) {
                release = System.nanoTime() + SETTLE_NANOS;
                released = true;
            }
            while (!released || System.nanoTime() - release < 0) {
                Thread.yield();
            }
            work(number, release);
        }
    }
}
