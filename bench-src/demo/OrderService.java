import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;

/**
 * A service to try the profile playbook on. It handles made-up orders as fast as it can, and stamps every stage of
 * each with the time, as tracing and metrics libraries do. Usage: OrderService [THREADS]
 */
public final class OrderService {
    private static final int STAGES = 8;
    private static final int STEPS_IN_A_STAGE = 400;
    private static final int REPORT_MILLIS = 5000;
    private static final LongAdder HANDLED = new LongAdder();
    private static volatile long checksum;

    private OrderService() {
    }

    public static void main(String[] arguments) throws InterruptedException {
        if (arguments.length > 1 || arguments.length == 1 && !arguments[0].matches("[1-9][0-9]{0,2}")) {
            System.err.println("Usage: OrderService [THREADS], with 1 to 999 threads");
            System.exit(2);
        }
        int threads = arguments.length == 1 ? Integer.parseInt(arguments[0]) : 1;
        for (int number = 0; number < threads; number++) {
            new Thread(OrderService::serve, "orders-" + number).start();
        }
        while (true) {
            long began = System.nanoTime();
            Thread.sleep(REPORT_MILLIS);
            double rate = HANDLED.sumThenReset() * 1e9 / (System.nanoTime() - began);
            System.out.printf(Locale.ROOT, "%.0f orders a second%n", rate);
        }
    }

    private static void serve() {
        for (long order = 1; ; order++) {
            checksum = handle(order);
            HANDLED.increment();
        }
    }

    private static long handle(long order) {
        long trace = 0;
        for (int stage = 0; stage < STAGES; stage++) {
            long startedAt = System.currentTimeMillis();
            long began = System.nanoTime();
            trace += price(order + trace);
            trace += startedAt + System.nanoTime() - began;
        }
        return trace;
    }

    private static long price(long order) {
        long value = order;
        for (int step = 0; step < STEPS_IN_A_STAGE; step++) {
            value = (value ^ value >>> 29) * 6364136223846793005L + 1;
        }
        return value;
    }
}
