"""A day's checks of this machine, idle and loaded, raise no early warning, and an offset between its CPUs does."""

import os
import statistics
import subprocess
import tempfile

from dashboards.watch_alerts import WARNING_NEAR_MISSES, WARNING_OFFSET_NS, WARNING_PPM
from tests.perf.regression_real_runs import load
from tests.support.watch import check_of_this_machine, odd_host, samples

DAY, HOUR, TRIALS = 1440, 60, 100
OFFSETS_NS = (2_000, -2_000, 100_000, 10_000_000)


def checks(count, environment=None):
    with tempfile.TemporaryDirectory() as scratch:
        command = check_of_this_machine(scratch)
        for _ in range(count):
            subprocess.run(command, check=True, env=environment, capture_output=True)
            with open(f"{scratch}/fleetclock.prom") as metrics:
                yield samples(metrics.read())


def is_off(figures):
    return figures.get("cpu_offset_seconds", 0) > WARNING_OFFSET_NS / 1e9


def false_warnings(title):
    """Counts the checks that pass a limit at all, although two of the alerts also wait."""
    day = list(checks(DAY))
    misses = [figures["watchdog_retries_total"] + figures["watchdog_skips_total"] for figures in day]
    warnings = {
        "near misses": sum(now - misses[max(at - HOUR, 0)] >= WARNING_NEAR_MISSES for at, now in enumerate(misses)),
        "offset": sum(map(is_off, day)),
        "rate": sum(abs(figures["clock_correction_ppm"]) > WARNING_PPM for figures in day),
    }
    bounds = [figures["cpu_offset_bound_seconds"] * 1e6 for figures in day if "cpu_offset_seconds" in figures]
    print(f"{title}, warnings in {DAY} checks (0): {warnings}")
    print(f"  {len(bounds)} compared the CPUs, to within {statistics.median(bounds):.2f} µs at the median")
    return sum(warnings.values())


def share_found(offset):
    """Each trial is a first check, which remembers no offset."""
    environment = odd_host(cpu=sorted(os.sched_getaffinity(0))[1], offset_ns=offset)
    found = sum(is_off(figures) for _ in range(TRIALS) for figures in checks(1, environment))
    print(f"  An offset of {offset / 1000:+g} µs was found by {found} of {TRIALS} checks")
    return found / TRIALS


def main():
    passed = True
    for title, loops in (("Idle", 0), ("With two busy loops for each CPU", 2)):
        with load(loops):
            passed &= false_warnings(title) == 0
            shares = [share_found(offset) for offset in OFFSETS_NS]
        # Once found, an offset is kept until it is ruled out. A busy host need only show the largest.
        passed &= min(shares[-1:] if loops else shares) > 0.5
    return passed
