"""What a census costs a loop of system calls: the calls that it makes for its CPU time, before, during and after.

The census's own CPU time counts as the loop's. Each figure is the median of several rounds.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.perf.profile_overhead import cpu_seconds
from tests.support.c_programs import shipped
from tests.support.censuses import build_service, unit
from tests.support.playbooks import run_playbook

ROUNDS, SECONDS, MAX_LOSS = 5, 3, 0.1
# Two turns with no census differ by this much.
NOISE = 0.02


def pace(loop, work):
    calls, spent = loop.calls(), cpu_seconds(loop.process.pid) + sum(os.times()[2:4])
    work()
    return (loop.calls() - calls) / (cpu_seconds(loop.process.pid) + sum(os.times()[2:4]) - spent)


def tasks_of_audit(folder, seconds):
    variables = {"timer_results_dir": folder / "runs", "timer_bench_census_seconds": seconds}
    done = run_playbook("audit", env={"ANSIBLE_STDOUT_CALLBACK": "default"}, **variables)
    assert done.returncode == 0 and ("census" in done.stdout or "vDSO by" in done.stdout) == bool(seconds), done.stdout
    return done.stdout.count("TASK [")


def main() -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        service, census = build_service(folder), [shipped(folder), "--census", str(SECONDS)]
        for way, call in (("getppid", "getppid"), ("direct", "clock_gettime")):
            during, after = [], []
            with unit("loop", service, way, 0) as loop:
                for _round in range(ROUNDS):
                    before = pace(loop, lambda: time.sleep(1))
                    during.append(pace(loop, lambda: subprocess.check_output(census)) / before)
                    after.append(pace(loop, lambda: time.sleep(1)) / before)
            lost, left = 1 - statistics.median(during), 1 - statistics.median(after)
            print(f"A loop of {call} loses {lost:.1%} during a census, and {left:.1%} after it")
            passed &= lost <= MAX_LOSS and left <= NOISE
        without, with_census = tasks_of_audit(folder, 0), tasks_of_audit(folder, 1)
    print(f"The target is {MAX_LOSS:.0%}. An audit has {without} tasks, and {with_census} with a census")
    return passed and without == with_census
