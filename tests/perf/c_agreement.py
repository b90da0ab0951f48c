"""The C benchmark against minimal pinned loops of the same calls, and against its time budgets."""

import os
import re
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.support.c_programs import compile_c, measure, output_of, shipped, solo_rows

REFERENCE = Path(__file__).with_name("c_reference.c")
ROUNDS = 7


def agrees(name, ours, reference):
    low, _, high = quantiles(reference, n=4)
    difference = median(ours) - median(reference)
    allowed = max(0.05 * median(reference), 1, high - low)
    passed = abs(difference) <= allowed
    print(f"{name:32}{median(ours):10.2f}{median(reference):11.2f}{difference:+12.2f}{allowed:9.2f}  {verdict(passed)}")
    return passed


def within_budget(profile, seconds, limit):
    print(f"{profile} profile: {seconds:.2f} s, limit {limit} s  {verdict(seconds <= limit)}")
    return seconds <= limit


def verdict(passed):
    return "ok" if passed else "MISSED"


def timed(*command, profile):
    started = time.monotonic()
    return solo_rows(measure(*command, profile=profile)), time.monotonic() - started


def main() -> bool:
    cpus = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder:
        bench = ["taskset", "-c", ",".join(map(str, cpus)), shipped(folder)]
        loop = compile_c(["gcc"], [REFERENCE], Path(folder, "reference"))

        smoke_seconds = [timed(*bench, profile="smoke")[1] for _ in range(3)]
        has_loop = re.findall(r'LOOP\("(\w+)"', REFERENCE.read_text())
        ours, reference, default_seconds = {}, {}, []
        for _ in range(ROUNDS):
            rows, seconds = timed(*bench, profile="default")
            default_seconds.append(seconds)
            for name in filter(rows.__contains__, has_loop):
                ours.setdefault(name, []).append(rows[name]["ns_per_call"]["median"])
                reference.setdefault(name, []).append(float(output_of(loop, name, cpus[0])))

    print(f"Medians of {ROUNDS} interleaved rounds, in ns. Allowed: 5%, 1 ns or the loop's interquartile range.")
    print(f"{'':32}{'benchmark':>10}{'plain loop':>11}{'difference':>12}{'allowed':>9}")
    checks = [agrees(name, ours[name], reference[name]) for name in ours]
    checks += [within_budget("smoke", median(smoke_seconds), 1.5), within_budget("default", max(default_seconds), 5)]
    return bool(ours) and all(checks)
