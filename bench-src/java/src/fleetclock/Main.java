package fleetclock;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs the plan in several fresh JVMs, one after another, and prints what they found. */
public final class Main {
    private static final int FAILED = 1;
    private static final int BAD_USAGE = 2;
    /** An interval needs two. */
    private static final int FEWEST_FORKS = 2;
    /** Enough for a JVM to start under emulation. */
    private static final long FORK_GRACE_SECONDS = 90;

    private Main() { }

    public static void main(String[] arguments) throws InterruptedException {
        Options options;
        try {
            options = new Options(arguments);
        } catch (Failure failure) {
            exit(BAD_USAGE, failure);
            return;
        }
        if (options.help) {
            System.out.println(Options.usage());
            return;
        }
        try {
            Results results = measure(options);
            if (options.json) {
                System.out.println(Json.of(results.fields()));
            } else {
                Table.print(results, System.out);
            }
        } catch (Failure | IOException failure) {
            exit(FAILED, failure);
        }
    }

    private static Results measure(Options options) throws IOException, InterruptedException {
        Results results = new Results();
        Planner planner = new Planner(options, Runtime.getRuntime().availableProcessors(), Planner.CLOCKSOURCE_FILE);
        for (Plan plan : planner.plans(results.skipped)) {
            try {
                for (String record : runForks(plan, options.jvmFlags)) {
                    Records.read(record, results);
                }
            } catch (Failure failure) {
                if (plan.part == Part.STANDARD) {
                    throw failure;
                }
                results.skipped.put(plan.part.label(), failure.getMessage());
            }
        }
        return results;
    }

    private static List<String> runForks(Plan plan, List<String> jvmFlags) throws IOException, InterruptedException {
        List<String> command = Jvm.command(plan.heapMegabytes(), jvmFlags);
        command.add(Fork.class.getName());
        command.addAll(plan.toArguments());
        List<String> records = new ArrayList<>();
        // A host that is far behind the plan gets fewer forks, and a wider interval.
        long deadline = System.nanoTime() + plan.forks() * plan.forkNanos();
        for (int fork = 0; fork < plan.forks() && (fork < FEWEST_FORKS || System.nanoTime() - deadline < 0); fork++) {
            records.addAll(ForkProcess.records(command, FORK_GRACE_SECONDS + plan.forkNanos() / Nanos.SECOND));
        }
        return records;
    }

    private static void exit(int status, Exception cause) {
        System.err.println("fleetclock-bench: " + cause.getMessage());
        System.exit(status);
    }
}
