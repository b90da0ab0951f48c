package fleetclock;

import java.util.List;

/** The figures of a measurement other than its cost: where each goes in the JSON, and how forks' values combine. */
enum Figure {
    CALLS_PER_SECOND(null, "calls_per_second", Merge.MEDIAN),
    RESOLUTION("resolution", "observed_ns", Merge.LEAST);

    private enum Merge { LEAST, MEDIAN, MOST, SUM }

    final String group;
    final String field;
    private final Merge merge;

    Figure(String group, String field, Merge merge) {
        this.group = group;
        this.field = field;
        this.merge = merge;
    }

    double combine(List<Double> values) {
        Sample sample = new Sample(values);
        switch (merge) {
            case LEAST:
                return sample.quantile(0);
            case MOST:
                return sample.quantile(1);
            case SUM:
                return sample.sum();
            default:
                return sample.median();
        }
    }
}
