"""Time and memory of the regressions playbook, report included, when every host has regressed."""

import json
import tempfile

from tests.perf._overhead import timed
from tests.support.playbooks import playbook_command
from tests.support.synthetic import changed, fleet, write_history

EARLIER_RUNS = 10


def _cost(size):
    hosts = fleet(size)
    with tempfile.TemporaryDirectory() as folder:
        runs = write_history(folder, [hosts] * EARLIER_RUNS + [changed(hosts, slowdown=1.5, kernel="6.8.0")])
        accepted = runs[-1] / "accepted.yml"
        accepted.write_text("- image: base-*\n  reason: Only the time matters here\n")
        cost = timed(playbook_command("regressions", timer_results_dir=folder, timer_results_acknowledgements=accepted))
        found = json.loads((runs[-1] / "regressions.json").read_text())["acknowledged"]
    assert len({entry["host"] for entry in found} - {None}) == size
    print(f"{size:>5} hosts, {EARLIER_RUNS} earlier runs: {cost.wall:5.1f} s, {cost.memory_mb:4.0f} MB", flush=True)
    return cost


def main():
    start_up, small, large = map(_cost, (1, 100, 1000))
    growth = (large.wall - start_up.wall) / (small.wall - start_up.wall)
    print(f"Ten times the hosts take {large.wall / small.wall:.1f} times as long, or {growth:.1f} without the start-up")
    print("Targets: under 60 s and 1,000 MB, and at most 12 times as long")
    return large.wall < 60 and large.memory_mb < 1000 and large.wall / small.wall <= 12
