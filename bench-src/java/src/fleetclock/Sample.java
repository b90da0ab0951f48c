package fleetclock;

import java.util.Arrays;
import java.util.List;

/** Statistics of one or more values. */
final class Sample {
    // Student's t at 95%, two-sided, for 1, 2, 3 ... degrees of freedom. Beyond the table, its last value errs wide.
    private static final double[] T_95 = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};

    private final double[] sorted;

    Sample(List<Double> values) {
        sorted = new double[values.size()];
        for (int index = 0; index < sorted.length; index++) {
            sorted[index] = values.get(index);
        }
        Arrays.sort(sorted);
    }

    double quantile(double share) {
        double position = share * (sorted.length - 1);
        double below = sorted[(int) position];
        return below + (sorted[(int) Math.ceil(position)] - below) * (position - (int) position);
    }

    double median() {
        return quantile(0.5);
    }

    double sum() {
        double sum = 0;
        for (double value : sorted) {
            sum += value;
        }
        return sum;
    }

    /** Half the width of the 95% confidence interval. It needs two values or more. */
    double margin() {
        double mean = sum() / sorted.length;
        double squares = 0;
        for (double value : sorted) {
            squares += (value - mean) * (value - mean);
        }
        int freedom = sorted.length - 1;
        return T_95[Math.min(freedom, T_95.length) - 1] * Math.sqrt(squares / freedom / sorted.length);
    }
}
