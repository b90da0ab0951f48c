"""Judging 10,000 hosts against 52 earlier runs and against 5, once their summaries exist.

To spare the disk, each earlier run has one host file of its own, and links to the judged run's for the others. They are
listed and checked for changes as any would be, and only the summaries, which hold that run's own figures, are read.
"""

import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.history import summaries
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.perf._overhead import timed
from tests.support.noisy_fleets import NoisyFleet
from tests.support.playbooks import playbook_command
from tests.support.synthetic import CALLS, Noise, run_record, write_run

HOSTS, MANY, FEW = 10_000, 52, 5


def _write(results):
    fleet = NoisyFleet(HOSTS, MANY, seed=1, calls=CALLS, between_hosts=0)
    judged = write_run(results, fleet.hosts, day=MANY, noise=Noise(per_measurement=0.01, per_run=0.03))
    runs = []
    for day in range(MANY):
        folder = RunFolder(write_run(results, fleet.hosts[:1], day=day))
        for host in fleet.hosts[1:]:
            os.link(judged / f"hosts/{host.name}.json", folder.host_path(host.name))
        run = summaries.ArchivedRun(run_record(day), fleet.past[day * HOSTS : (day + 1) * HOSTS])
        summaries.write_summary(folder, run, summaries.stamp_of(folder), "")
        runs.append(folder.path)
    return runs


def _cost(results, earlier):
    """Check mode leaves out the report, whose cost is the same for both and would flatter the ratio."""
    # Hosts are judged all the same. A chance alarm on one must not end the measurement.
    cost = timed(playbook_command("regressions", "--check", timer_results_dir=results, timer_results_groups_only=True))
    print(f"{earlier:>2} earlier runs of {HOSTS:,} hosts: {cost.cpu:.1f} CPU s, {cost.memory_mb:.0f} MB", flush=True)
    return cost


def main():
    with tempfile.TemporaryDirectory() as results:
        with ProcessPoolExecutor(1) as apart:
            # A child's peak memory starts from that of its parent.
            runs = apart.submit(_write, Path(results)).result()
        many = _cost(results, MANY)
        for run in runs[:-FEW]:
            shutil.rmtree(run)
        few = _cost(results, FEW)
    print(f"That is {many.cpu / few.cpu:.2f} times the time (at most 2), and the target for memory is 1,000 MB")
    return many.cpu <= 2 * few.cpu and many.memory_mb < 1000
