"""Made-up spans, tails, neighbours and counters, in the form that the C benchmark prints."""

ON_THE_COUNTER = [
    f"span_{name}"
    for name in ("tsc_frequency", "tsc_period", "vvar", "vvar_cached", "tsc_cached", "tsc_cached_unordered")
]
SPANS = ["span_naive", "span_realtime_only", *ON_THE_COUNTER]
FAULT = "CPU 3's counter is at least 900 ns ahead of the first CPU's."


def counter(verdict="sound"):
    faulty = verdict == "faulty"
    return {
        "verdict": verdict,
        "faults": ["offset", "backward-steps"] if faulty else [],
        "summary": FAULT if faulty else "The counter showed no fault.",
        "reference": "tsc",
        "invariant": True,
        "frequency_hz": 2500005000.0,
        "declared_hz": 2.5e9,
        "drift_ppm": 2.0,
        "drift_bound_ppm": 0.4,
        "ntp_drift_ppm": -11.5,
        "offset_ns": 900.0 if faulty else 0.0,
        "offset_low_ns": -90.0,
        "offset_high_ns": 1100.0 if faulty else 110.0,
        "backward_steps": 2000 if faulty else 0,
    }


def add_studies(record, verdict="sound"):
    for row in record["measurements"]:
        cost = row["ns_per_call"]["median"]
        if row["threads"] == 1 and row["benchmark"] in SPANS:
            row["span"] = {"load_ns": 1000.0, "overhead_ns": cost / 2, "short_load_ns": 100.0, "short_read_ns": 108.0}
            row["span"].update(error_fresh_ns=-2.0, error_100ms_ns=5.0, error_1s_ns=-40.0)
        if row["threads"] == 1 and row["benchmark"] in ("gettimeofday", *SPANS):
            row["tail"] = _tail(cost)
        if row["threads"] == 1 and row["benchmark"] == "gettimeofday":
            row["neighbours"] = {"count": 7, "quiet_ns": cost, "noisy_ns": cost + 1, "calls_per_second": 7e9 / cost}
    record["tails"] = {"cpu": 7, "pinned": True, "isolated": False, "nohz_full": False, "governor": None, "hz": 250}
    record["counter"] = counter(verdict)
    return record


def _tail(cost):
    excess = {"p50": 0, "p90": 10, "p99": 40, "p99_9": 300, "p99_99": 4000, "max": 9000}
    return {
        "batches": 100_000,
        **{f"{name}_ns": cost + more for name, more in excess.items()},
        "page_update_ns": 250.0,
        "tick_interrupt_ns": 4000.0,
        "other_interrupts": 3,
        "slot_ns": 500_000.0,
        "timeline_ns": [round(cost) + (4000 if slot % 8 == 4 else 20) for slot in range(48)],
        "tick_slots": list(range(4, 48, 8)),
    }
