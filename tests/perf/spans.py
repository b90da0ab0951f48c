"""The span timers against the floor and the naive span, and their error when refreshed once a second."""

import tempfile
from pathlib import Path
from statistics import median

from tests.support.c_programs import C_FOLDER, compile_c, measure, output_of, shipped, solo_rows, zig
from tests.support.span_rows import SPANS

RUNS = 7
DRIFT_RUNS, DRIFT_SECONDS = 3, 5
ORDERED_READS = ("lfence_rdtsc", "rdtscp", "cntvct")
TARGETS = (
    ("span_tsc_cached", "floor", 1.10),
    ("span_vvar_cached", "floor", 1.10),
    ("span_vvar", "floor", 1.20),
    ("span_tsc_cached_unordered", "span_naive", 0.35),
)


def costs_of(rows):
    costs = {name: row["ns_per_call"]["median"] for name, row in rows.items()}
    return {**costs, "floor": 2 * min(costs[name] for name in ORDERED_READS if name in costs)}


def print_timers(runs):
    print(f"Medians of {RUNS} runs, in each of which all calls take turns.")
    print(f"{'':28}{'ns':>7}{'on 1 us':>9}{'100 ns off by':>15}{'p99':>7}{'p99.9':>8}")
    for name in SPANS:
        rows = [run[name] for run in runs]
        cost = median(row["ns_per_call"]["median"] for row in rows)
        overhead = median(row["span"]["overhead_ns"] / row["span"]["load_ns"] for row in rows)
        error = median(row["span"]["short_read_ns"] / row["span"]["short_load_ns"] - 1 for row in rows)
        p99, p99_9 = (median(row["tail"][rank] for row in rows) for rank in ("p99_ns", "p99_9_ns"))
        print(f"{name:28}{cost:7.1f}{overhead:9.1%}{error:+15.0%}{p99:7.0f}{p99_9:8.0f}")
    print(f"{'floor: two ordered reads':28}{median(costs_of(run)['floor'] for run in runs):7.1f}")


def within(what, figure, limit):
    print(f"{what}: {figure:.4g}, limit {limit:g}  {'ok' if figure <= limit else 'MISSED'}")
    return figure <= limit


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        bench = shipped(folder)
        names = [name for name in output_of(bench, "--list").split() if name in (*SPANS, *ORDERED_READS)]
        results = [measure(bench, "--only", ",".join(names), profile="default") for _ in range(RUNS)]
        runs = [solo_rows(result) for result in results]
        if not all(set(SPANS) <= set(run) for run in runs):
            print(f"These targets need a kernel on the CPU's counter: {results[0]['skipped']}")
            return False
        sources = [Path(__file__).with_name("spans_drift.c"), C_FOLDER / "src/vvar.c", C_FOLDER / "src/support.c"]
        drift = compile_c(zig(), sources, Path(folder, "drift"))
        errors = [line.split() for _ in range(DRIFT_RUNS) for line in output_of(drift, DRIFT_SECONDS).splitlines()]

    print_timers(runs)
    checks = [
        within(f"{name} / {base}", median(costs[name] / costs[base] for costs in map(costs_of, runs)), limit)
        for name, base, limit in TARGETS
    ]
    for name, found in zip(("span_tsc_cached", "span_vvar_cached"), zip(*errors, strict=True), strict=True):
        checks.append(within(f"{name}, worst error in ns of {len(found)} seconds", max(map(int, found)), 1000))
    return all(checks)
