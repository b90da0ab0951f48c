package fleetclock;

import java.io.PrintStream;
import java.util.Locale;
import java.util.Map;

/** Shows results to a person. */
final class Table {
    private static final String ROW = "%-22s %7s %10s %19s %9s %9s %11s %14s%n";

    private Table() { }

    static void print(Results results, PrintStream out) {
        Map<String, String> jvm = Jvm.fields();
        out.printf("%s %s (%s)%n%n", jvm.get("name"), jvm.get("version"), jvm.get("vendor"));
        out.printf(ROW, "benchmark", "threads", "ns/call", "95% interval", "min", "p99", "M calls/s", "resolution ns");
        for (Measurement row : results.measurements()) {
            Map<String, Double> cost = row.cost();
            Number resolution = row.figure(Figure.RESOLUTION);
            out.printf(Locale.ROOT, ROW, row.clock.label(), row.threads, number(cost.get("median")),
                number(cost.get("ci_low")) + " to " + number(cost.get("ci_high")), number(cost.get("min")),
                number(cost.get("p99")), number(row.figure(Figure.CALLS_PER_SECOND).doubleValue() / 1e6),
                resolution == null ? "-" : resolution.longValue());
        }
        out.printf("%nCosts are per thread and the rate is the total. min and p99 are of batch means.%n");
        for (Measurement row : results.measurements()) {
            printNotes(row, out);
        }
        for (Map.Entry<String, String> entry : results.skipped.entrySet()) {
            out.printf("Skipped %s: %s%n", entry.getKey(), entry.getValue());
        }
    }

    private static void printNotes(Measurement row, PrintStream out) {
        if (row.figure(Figure.SAMPLES) != null) {
            out.printf(Locale.ROOT, "%s: of %d samples, %d are finer than a millisecond and %d than a microsecond.%n",
                row.clock.label(), row.figure(Figure.SAMPLES), row.figure(Figure.FINER_THAN_MILLI),
                row.figure(Figure.FINER_THAN_MICRO));
        }
        if (row.figure(Figure.CHECKS) != null) {
            out.printf(Locale.ROOT, "%s: the updater takes %.2f%% of a CPU; stale by %.0f ns, at worst %.0f ns;%n"
                + "  of %d readings %.3f%% fell outside two real ones, %d ran backwards in a thread, %d between two.%n",
                row.clock.label(), row.figure(Figure.UPDATER_CPU_SHARE).doubleValue() * 100,
                row.figure(Figure.STALE_MEDIAN), row.figure(Figure.STALE_WORST), row.figure(Figure.CHECKS),
                row.figure(Figure.OUTSIDE_SHARE).doubleValue() * 100, row.figure(Figure.BACKWARDS_WITHIN),
                row.figure(Figure.BACKWARDS_BETWEEN));
        }
    }

    private static String number(double value) {
        return String.format(Locale.ROOT, "%.2f", value);
    }
}
