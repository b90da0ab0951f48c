package fleetclock;

import java.io.IOException;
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
        Plan plan = Plan.of(options, Runtime.getRuntime().availableProcessors(), Plan.CLOCKSOURCE_FILE);
        List<String> command = Jvm.command(plan.heapMegabytes(), options.jvmFlags);
        command.add(Fork.class.getName());
        command.addAll(plan.toArguments());
        Results results = new Results();
        // A host that is far behind the plan gets fewer forks, and a wider interval.
        long deadline = System.nanoTime() + plan.profile.forks * plan.forkNanos();
        for (int fork = 0; fork < plan.profile.forks; fork++) {
            if (fork >= FEWEST_FORKS && System.nanoTime() - deadline > 0) {
                break;
            }
            for (String record : ForkProcess.records(command, FORK_GRACE_SECONDS + plan.forkNanos() / Nanos.SECOND)) {
                Records.read(record, results);
            }
        }
        return results;
    }

    private static void exit(int status, Exception cause) {
        System.err.println("fleetclock-bench: " + cause.getMessage());
        System.exit(status);
    }
}
