package fleetclock;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** The lines in which a fork reports to its parent. A mark tells them from the JVM's own output. */
final class Records {
    static final String MARK = "@fleetclock ";
    static final String END = "end";
    private static final String COSTS = "costs";
    private static final String FIGURE = "figure";
    private static final int MOST_BATCHES = 400;

    private final StringBuilder text = new StringBuilder();

    /** Takes the batches of each thread. */
    void costs(Clock clock, Batches... threads) {
        begin(COSTS, clock, threads.length);
        for (Batches batches : threads) {
            for (long picos : batches.picosPerCall(Math.max(4, MOST_BATCHES / threads.length))) {
                text.append(' ').append(picos);
            }
        }
        text.append('\n');
    }

    void figure(Clock clock, int threads, Figure figure, double value) {
        begin(FIGURE, clock, threads).append(' ').append(figure).append(' ').append(value).append('\n');
    }

    void send() {
        byte[] bytes = text.append(MARK).append(END).append('\n').toString().getBytes(StandardCharsets.UTF_8);
        System.out.write(bytes, 0, bytes.length);
        System.out.flush();
    }

    /** Adds a record, without its mark, to the results. */
    static void read(String record, Results results) {
        String[] words = record.split(" ");
        Measurement measurement = results.measurement(Clock.valueOf(words[1]), Integer.parseInt(words[2]));
        if (FIGURE.equals(words[0])) {
            measurement.add(Figure.valueOf(words[3]), Double.parseDouble(words[4]));
            return;
        }
        List<Double> costs = new ArrayList<>();
        for (int index = 3; index < words.length; index++) {
            costs.add(Long.parseLong(words[index]) / 1000.0);
        }
        measurement.addFork(costs);
    }

    private StringBuilder begin(String kind, Clock clock, int threads) {
        return text.append(MARK).append(kind).append(' ').append(clock).append(' ').append(threads);
    }
}
