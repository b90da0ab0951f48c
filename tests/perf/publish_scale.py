"""Publishing 1,000 hosts: its time and memory, and how the time grows with the data."""

import statistics
import tempfile
from pathlib import Path

from tests.perf._overhead import timed
from tests.support.influxdb import running_influxdb
from tests.support.playbooks import playbook_command
from tests.support.synthetic import CALLS, fleet, write_run

SIZES = (1, 100, 1000)
ROUNDS = 3
MAX_SECONDS = 60
MAX_MEGABYTES = 1000
MAX_GROWTH = 13


def publish(results, server, hosts):
    """The playbook's seconds and the peak megabytes of its largest process, into an empty database."""
    database = server.new_database()
    target = {"timer_results_influxdb_url": server.url, "timer_results_influxdb_bucket": database}
    cost = timed(playbook_command("publish", timer_results_dir=results, **target))
    [stored] = server.rows("SELECT count(median_ns) FROM timer_call", database)
    assert stored["count"] == hosts * len(CALLS)
    server.series(f"DROP DATABASE {database}")
    return cost.wall, cost.memory_mb


def main():
    with tempfile.TemporaryDirectory() as scratch, running_influxdb(Path(scratch, "influxdb")) as server:
        folders = {size: write_run(Path(scratch, str(size)), fleet(size)).parent for size in SIZES}
        rounds = [{size: publish(folder, server, size) for size, folder in folders.items()} for _ in range(ROUNDS)]
    seconds = {size: statistics.median(each[size][0] for each in rounds) for size in SIZES}
    megabytes = {size: max(each[size][1] for each in rounds) for size in SIZES}
    for size in SIZES:
        print(f"{size:>5} hosts of {len(CALLS)} measurements: {seconds[size]:5.1f} s, {megabytes[size]:4.0f} MB")
    # One host's time is Ansible's start-up, which would hide a cost that grows too fast.
    growth = (seconds[1000] - seconds[1]) / (seconds[100] - seconds[1])
    print(f"Ten times the hosts take {growth:.1f} times as long, beyond start-up (at most {MAX_GROWTH})")
    return seconds[1000] < MAX_SECONDS and megabytes[1000] < MAX_MEGABYTES and growth <= MAX_GROWTH
