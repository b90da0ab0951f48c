package fleetclock;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** All that the forks found for one clock at one number of threads. */
final class Measurement {
    final Clock clock;
    final int threads;
    private final List<Double> batches = new ArrayList<>();
    private final List<Double> forkMedians = new ArrayList<>();
    private final Map<Figure, List<Double>> figures = new EnumMap<>(Figure.class);

    Measurement(Clock clock, int threads) {
        this.clock = clock;
        this.threads = threads;
    }

    void addFork(List<Double> nanosPerCall) {
        batches.addAll(nanosPerCall);
        forkMedians.add(new Sample(nanosPerCall).median());
    }

    void add(Figure figure, double value) {
        figures.putIfAbsent(figure, new ArrayList<>());
        figures.get(figure).add(value);
    }

    /** The figure over all forks, or null where none reported it. */
    Number figure(Figure figure) {
        if (figures.containsKey(figure)) {
            return figure.combine(figures.get(figure));
        }
        return figure == Figure.CALLS_PER_SECOND ? Double.valueOf(Nanos.SECOND / cost().get("median")) : null;
    }

    /** The interval is of the forks' medians, since the batches of one JVM agree with each other too well. */
    Map<String, Double> cost() {
        Sample all = new Sample(batches);
        Sample forks = new Sample(forkMedians);
        Map<String, Double> cost = new LinkedHashMap<>();
        cost.put("median", forks.median());
        cost.put("min", all.quantile(0));
        cost.put("p99", Math.max(all.quantile(0.99), forks.median()));
        cost.put("ci_low", Math.max(all.quantile(0), forks.median() - forks.margin()));
        cost.put("ci_high", forks.median() + forks.margin());
        return cost;
    }

    Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("language", "java");
        fields.put("harness", "native");
        fields.put("benchmark", clock.label());
        fields.put("threads", threads);
        fields.put("workers", "threads");
        fields.put("path", null);
        fields.put("ns_per_call", cost());
        Map<String, Map<String, Number>> groups = new LinkedHashMap<>();
        for (Figure figure : Figure.values()) {
            Number value = figure(figure);
            if (figure.group == null) {
                fields.put(figure.field, value);
            } else if (value != null) {
                groups.putIfAbsent(figure.group, new LinkedHashMap<>());
                groups.get(figure.group).put(figure.field, value);
            }
        }
        fields.putAll(groups);
        return fields;
    }
}
