"""What a tune costs on fake hosts beside `ansible -m ping`, and how good its plan's estimate is.

A fake host's processes are the controller's children, so the CPU time is that of both sides.
"""

import os
import re
import statistics
import tempfile
from pathlib import Path

from tests.perf._overhead import timed
from tests.support.fake_hosts import ENVIRONMENT, FakeFleet, printed
from tests.support.playbooks import BIN, playbook_command, run_in_clone

HOSTS, LARGE_FLEET, HOSTS_IN_A_RACK = 200, 900, 30
CHANGE_TARGET, NO_CHANGE_TARGET, ESTIMATE_TARGET, LARGE_FLEET_MINUTES = 6, 1.5, 0.25, 20


def tune_of(folder, size):
    fleet = FakeFleet(folder)
    for number in range(size):
        fleet.add(f"h{number}", rack=f"rack{number // HOSTS_IN_A_RACK}")
    fleet.declare(clocksource_name="kvm-clock", clocksource_failure_domain="rack")
    arguments = ("-i", fleet.inventory, "--forks", HOSTS_IN_A_RACK)
    return arguments, playbook_command("tune", *arguments, timer_results_dir=folder / "results")


def estimate(command):
    """In seconds, as the plan gives it."""
    plan = Path(printed(run_in_clone([*command, "--check"], timeout=3600), "Plan")).read_text()
    figure, unit = re.search(r"Estimated length: ([\d.]+) (\w+)", plan).groups()
    return float(figure) * {"s": 1, "min": 60, "h": 3600}[unit]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({**{name: str(value) for name, value in ENVIRONMENT.items()}, "XDG_STATE_HOME": scratch})
        arguments, tune = tune_of(Path(scratch, "fleet"), HOSTS)
        ping = [str(BIN / "ansible"), "all", *map(str, arguments), "-m", "ping"]
        pings = [timed(ping)]
        estimated = estimate(tune)
        change, no_change = timed(tune), timed(tune)
        pings.append(timed(ping))
        ping_cpu = statistics.fmean(cost.cpu for cost in pings)
        error = estimated / change.wall - 1
        print(f"{HOSTS} hosts. ping: {ping_cpu:.0f} s of CPU", flush=True)
        print(f"  A change: {change.cpu / ping_cpu:.2f} of that (at most {CHANGE_TARGET})")
        print(f"  Nothing to change: {no_change.cpu / ping_cpu:.2f} (at most {NO_CHANGE_TARGET})")
        print(f"  The change took {change.wall:.0f} s, and its plan said {estimated:.0f} s ({error:+.0%})", flush=True)
        minutes = estimate(tune_of(Path(scratch, "large"), LARGE_FLEET)[1]) / 60
        print(f"The plan for {LARGE_FLEET} hosts: {minutes:.0f} minutes (at most {LARGE_FLEET_MINUTES})")
    return (
        change.cpu <= CHANGE_TARGET * ping_cpu
        and no_change.cpu <= NO_CHANGE_TARGET * ping_cpu
        and abs(error) <= ESTIMATE_TARGET
        and minutes <= LARGE_FLEET_MINUTES
    )
