package fleetclock;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Lets the tests reach the benchmark's parts. It prints one JSON value. */
public final class Probe {
    private Probe() { }

    public static void main(String[] arguments) throws InterruptedException {
        String[] rest = Arrays.copyOfRange(arguments, 1, arguments.length);
        Object answer;
        switch (arguments[0]) {
            case "plan":
                answer = plans(Integer.parseInt(rest[0]), rest[1], Arrays.copyOfRange(rest, 2, rest.length));
                break;
            case "cost":
                answer = cost(rest);
                break;
            case "pilot":
                answer = pilot(Long.parseLong(rest[0]), Long.parseLong(rest[1]), Long.parseLong(rest[2]));
                break;
            default:
                answer = check(rest[0]);
        }
        System.out.println(Json.of(answer));
    }

    private static Object plans(int cpus, String clocksourceFile, String[] options) {
        Map<String, Object> answer = new LinkedHashMap<>();
        Map<String, String> skipped = new LinkedHashMap<>();
        Map<String, Object> counts = new LinkedHashMap<>();
        long nanos = 0;
        for (Plan plan : new Planner(new Options(options), cpus, clocksourceFile).plans(skipped)) {
            nanos += plan.forks() * plan.forkNanos();
            answer.put("bursts", plan.bursts);
            answer.put("window_ms", plan.windowNanos() / 1e6);
            answer.put("heap_mb", plan.heapMegabytes());
            for (Clock clock : plan.clocks) {
                counts.put(clock.label(), plan.scalingCounts(clock));
            }
        }
        answer.put("seconds", nanos / 1e9);
        answer.put("counts", counts);
        answer.put("skipped", skipped);
        return answer;
    }

    /** Each argument is one fork's batches, with commas between them. */
    private static Object cost(String[] forks) {
        Measurement measurement = new Measurement(Clock.NANO_TIME, 1);
        for (String fork : forks) {
            List<Double> batches = new ArrayList<>();
            for (String batch : fork.split(",")) {
                batches.add(Double.valueOf(batch));
            }
            measurement.addFork(batches);
        }
        return measurement.cost();
    }

    /** Sizes a batch of a pretended call, timed by a clock that moves in ticks. */
    private static Object pilot(long batchNanos, long callNanos, long tickNanos) {
        return Benchmark.callsThatLast(batchNanos, calls -> calls * callNanos / tickNanos * tickNanos);
    }

    private static Object check(String fault) throws InterruptedException {
        long frozen = System.currentTimeMillis() - 60_000;
        AtomicLong reads = new AtomicLong();
        ThreadLocal<Long> privateCopy = ThreadLocal.withInitial(() -> frozen + reads.incrementAndGet());
        CacheCheck.Cache cache = new CacheCheck.Cache() {
            @Override
            public long read() {
                switch (fault) {
                    case "steps-back":
                        return frozen - reads.incrementAndGet();
                    case "copy-for-each-thread":
                        return privateCopy.get();
                    case "ahead":
                        return frozen + 3_600_000;
                    default:
                        return System.currentTimeMillis();
                }
            }

            @Override
            public long refreshedAt() {
                return System.nanoTime() - 7 * Nanos.MILLI;
            }
        };
        Map<String, Double> figures = new LinkedHashMap<>();
        new CacheCheck(cache, Nanos.MILLI, 200 * Nanos.MILLI, 1).measure()
            .forEach((figure, value) -> figures.put(figure.field, value));
        return figures;
    }
}
