"""Thirty new benchmarks of this machine, idle and under load, must raise no regression once suspects are rechecked."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections import Counter

from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check

from tests.support.playbooks import run_playbook

UNDER_LOAD = [False] * 10 + [True] * 10 + [False, True] * 5


@contextlib.contextmanager
def load(wanted):
    """A process that spins for each CPU."""
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() * wanted)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def _weekly_job(folder):
    """The verdicts before and after the recheck."""
    variables = {"timer_results_dir": folder, "timer_bench_install_tools": False, "timer_bench_max_workers": 1}
    done = run_playbook("benchmark", **variables)
    assert done.returncode == 0, done.stdout
    first = check(folder).verdicts
    if first["regressions"]:
        run_playbook("recheck", **variables)
    return first, check(folder).verdicts


def main(keep_in=None):
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for number, under_load in enumerate(UNDER_LOAD, 1):
            with load(under_load):
                first, last = _weekly_job(keep_in or scratch)
            state = "loaded" if under_load else "idle"
            outcomes[state, first["verdict"], last["verdict"]] += 1
            print(f"run {number:2} {state:<7}{last['verdict']:<13}", *(one["kind"] for one in last["inconclusive"]))
            for entry in first["regressions"]:
                print(f"       at first: {entry['message']}", flush=True)
    for (state, first, last), count in sorted(outcomes.items()):
        print(f"{count:>2} {state} runs: {first}, and after the recheck {last}")
    return all(last != "fail" for _state, _first, last in outcomes)
