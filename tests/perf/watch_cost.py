"""The CPU and memory of one check, beside one scrape of node_exporter with its default collectors."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import urllib3

from tests.support.prometheus import serving
from tests.support.watch import check_of_this_machine

ROUNDS, EACH, MOST_MB = 5, 40, 10


def cpu_seconds(pid):
    """Of all its threads, and of the programs that it has run."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def check_seconds(command):
    _pid, status, usage = os.wait4(os.posix_spawn(command[0], command, {}), 0)
    assert status == 0, "The check must succeed, so run this as root."
    return usage.ru_utime + usage.ru_stime


def peak_mb(command):
    """A child of this process would count Python's own pages."""
    done = subprocess.run(["time", "--format=%M", *command], capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root, command = Path(scratch), check_of_this_machine(scratch)
        memory = peak_mb(command)
        (root / "var/lib/fleetclock-watch/state").unlink()
        first, checks, scrapes = check_seconds(command), [], []
        with serving(["prometheus-node-exporter"], root / "log", "/metrics") as (url, exporter):
            for _ in range(ROUNDS):
                checks.append(statistics.mean(check_seconds(command) for _ in range(EACH)))
                before = cpu_seconds(exporter.pid)
                for _ in range(EACH):
                    urllib3.request("GET", f"{url}/metrics", headers={"Accept-Encoding": "gzip"})
                scrapes.append((cpu_seconds(exporter.pid) - before) / EACH)
    check, scrape = statistics.median(checks), statistics.median(scrapes)
    print(f"CPU of a check {check * 1e3:.1f} ms, of a scrape {scrape * 1e3:.1f} ms: {check / scrape:.2f} (under 1)")
    print(f"The first check of a boot, which searches the kernel's log: {first * 1e3:.1f} ms")
    print(f"Peak memory: {memory:.1f} MB (under {MOST_MB})")
    return check < scrape and memory < MOST_MB
