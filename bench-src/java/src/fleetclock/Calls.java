package fleetclock;

/** Calls currentTimeMillis N times and exits, for hyperfine to time from outside. */
public final class Calls {
    private Calls() { }

    public static void main(String[] arguments) {
        if (arguments.length != 1 || !arguments[0].matches("[0-9]{1,18}")) {
            System.err.println("Usage: java -cp fleetclock-bench.jar fleetclock.Calls N, for N calls");
            System.exit(2);
        }
        long sum = 0;
        for (long left = Long.parseLong(arguments[0]); left > 0; left--) {
            sum += System.currentTimeMillis();
        }
        System.out.println(sum);
    }
}
