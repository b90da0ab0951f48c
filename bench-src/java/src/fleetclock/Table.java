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
            Double resolution = row.figure(Figure.RESOLUTION);
            out.printf(Locale.ROOT, ROW, row.clock.label(), row.threads, number(cost.get("median")),
                number(cost.get("ci_low")) + " to " + number(cost.get("ci_high")), number(cost.get("min")),
                number(cost.get("p99")), number(row.figure(Figure.CALLS_PER_SECOND) / 1e6),
                resolution == null ? "-" : Math.round(resolution));
        }
        out.printf("%nCosts are per thread and the rate is the total. min and p99 are of batch means.%n");
        for (Map.Entry<String, String> entry : results.skipped.entrySet()) {
            out.printf("Skipped %s: %s%n", entry.getKey(), entry.getValue());
        }
    }

    private static String number(double value) {
        return String.format(Locale.ROOT, "%.2f", value);
    }
}
