package fleetclock;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The outcome of a run. */
final class Results {
    /** The reason for each thing that was not measured. */
    final Map<String, String> skipped = new LinkedHashMap<>();
    private final Map<Clock, Map<Integer, Measurement>> byClock = new TreeMap<>();

    Measurement measurement(Clock clock, int threads) {
        byClock.putIfAbsent(clock, new TreeMap<>());
        byClock.get(clock).putIfAbsent(threads, new Measurement(clock, threads));
        return byClock.get(clock).get(threads);
    }

    List<Measurement> measurements() {
        List<Measurement> all = new ArrayList<>();
        for (Map<Integer, Measurement> byThreads : byClock.values()) {
            all.addAll(byThreads.values());
        }
        return all;
    }

    Map<String, Object> fields() {
        List<Object> measurements = new ArrayList<>();
        for (Measurement measurement : measurements()) {
            measurements.add(measurement.fields());
        }
        List<Object> reasons = new ArrayList<>();
        for (Map.Entry<String, String> entry : skipped.entrySet()) {
            Map<String, String> reason = new LinkedHashMap<>();
            reason.put("what", "java " + entry.getKey());
            reason.put("reason", entry.getValue());
            reasons.add(reason);
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("measurements", measurements);
        fields.put("skipped", reasons);
        fields.put("jvm", Jvm.fields());
        return fields;
    }
}
