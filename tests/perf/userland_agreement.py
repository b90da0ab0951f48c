"""What `benchmark` measures on one kernel through four userlands, each beside the usual one."""

import tempfile
from collections import defaultdict
from pathlib import Path

from tests.perf.c_agreement import ROUNDS, agrees
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.sshd import Sshd
from tests.support.userlands import busybox_and_musl, with_python_3_6_alone, without_python

CALLS = ("gettimeofday", "clock_gettime_monotonic", "current_time_millis", "nano_time")


def main():
    costs = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, Sshd(Path(scratch, "sshd")) as sshd:
        folder = Path(scratch)
        others = {
            "3.6": with_python_3_6_alone(folder),
            "none": without_python(folder),
            "musl": busybox_and_musl(folder / "musl"),
        }
        inventory = sshd.inventory({"usual": {}, **others})
        for number in range(ROUNDS):
            # One fork, so that no host is at work while another is measured.
            variables = {"timer_results_dir": folder, "timer_results_run_id": f"round{number}"}
            done = run_playbook("benchmark", "-i", inventory, "--forks=1", timer_bench_max_workers=1, **variables)
            assert done.returncode == 0, done.stdout
            for host, record in host_files(folder / f"round{number}").items():
                for row in record["measurements"]:
                    costs[host, row["benchmark"]].append(row["ns_per_call"]["median"])
    print(f"Medians of {ROUNDS} interleaved rounds, in ns. Allowed: 5%, 1 ns or the usual host's interquartile range.")
    print(f"{'':32}{'this host':>10}{'usual host':>11}{'difference':>12}{'allowed':>9}")
    # The musl host has no Java.
    pairs = [(host, call) for host in others for call in CALLS[: 2 if host == "musl" else None]]
    checks = [agrees(f"{host}: {call}", costs[host, call], costs["usual", call]) for host, call in pairs]
    return all(checks)
