package fleetclock;

import java.util.List;

/** The figures of a measurement other than its cost: where each goes in the JSON, and how forks' values combine. */
enum Figure {
    CALLS_PER_SECOND(null, "calls_per_second", Merge.MEDIAN),
    RESOLUTION("resolution", "observed_ns", Merge.LEAST),
    SAMPLES("precision", "samples", Merge.TYPICAL_COUNT),
    FINER_THAN_MILLI("precision", "finer_than_ms", Merge.TYPICAL_COUNT),
    FINER_THAN_MICRO("precision", "finer_than_us", Merge.TYPICAL_COUNT),
    PERIOD("cache", "period_ns", Merge.MOST),
    UPDATER_CPU_SHARE("cache", "updater_cpu_share", Merge.MEDIAN),
    STALE_MEDIAN("cache", "stale_median_ns", Merge.MEDIAN),
    STALE_WORST("cache", "stale_worst_ns", Merge.MOST),
    CHECKS("cache", "checks", Merge.TOTAL_COUNT),
    BACKWARDS_WITHIN("cache", "backwards_within", Merge.TOTAL_COUNT),
    BACKWARDS_BETWEEN("cache", "backwards_between", Merge.TOTAL_COUNT),
    OUTSIDE_SHARE("cache", "outside_share", Merge.MEDIAN);

    private enum Merge { LEAST, MEDIAN, MOST, TYPICAL_COUNT, TOTAL_COUNT }

    final String group;
    final String field;
    private final Merge merge;

    Figure(String group, String field, Merge merge) {
        this.group = group;
        this.field = field;
        this.merge = merge;
    }

    Number combine(List<Double> values) {
        Sample sample = new Sample(values);
        switch (merge) {
            case LEAST:
                return sample.quantile(0);
            case MOST:
                return sample.quantile(1);
            case TYPICAL_COUNT:
                return Math.round(sample.median());
            case TOTAL_COUNT:
                return Math.round(sample.sum());
            default:
                return sample.median();
        }
    }
}
