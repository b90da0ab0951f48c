import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Random;

/** As known_share.c, in Java. It ends when its input does. */
final class KnownShare {
    private static volatile long clockNanos;
    private static volatile long totalNanos;
    private static volatile long callsMade;
    private static volatile long sink;

    private KnownShare() {
    }

    public static void main(String[] arguments) throws IOException {
        Thread worker = new Thread(() -> work(Long.parseLong(arguments[0])));
        worker.setDaemon(true);
        worker.start();
        while (System.in.read() >= 0) {
            System.out.println(clockNanos + " " + totalNanos + " " + callsMade);
        }
    }

    private static void work(long percent) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        Random random = new Random(1);
        while (true) {
            int size = 500 + random.nextInt(1000);
            boolean readsClock = clockNanos * 100 < totalNanos * percent;
            long began = threads.getCurrentThreadCpuTime();
            sink = readsClock ? stampEvents(size * 8) : compute(size * 300);
            long spent = threads.getCurrentThreadCpuTime() - began;
            totalNanos += spent;
            clockNanos += readsClock ? spent : 0;
            callsMade += readsClock ? size * 16 : 0;
        }
    }

    private static long stampEvents(int pairs) {
        long sum = 0;
        for (int pair = 0; pair < pairs; pair++) {
            sum += System.currentTimeMillis() + System.nanoTime();
        }
        return sum;
    }

    private static long compute(int steps) {
        long value = sink;
        for (int step = 0; step < steps; step++) {
            value = (value ^ value >>> 29) * 6364136223846793005L + 1;
        }
        return value;
    }
}
