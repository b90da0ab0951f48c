"""The check that the watch playbook installs, run on a machine made of files."""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import yaml
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.c_program import build_watch
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache

from tests.support.c_programs import compile_c
from tests.support.fake_hosts import SYSFS
from tests.support.machines import build_machine
from tests.support.playbooks import ROOT

WATCHDOG = (
    "clocksource: timekeeping watchdog on CPU1: Marking clocksource 'tsc' as unstable because the skew is too large:"
)
# A retry, and then each wording of a skip.
NEAR_MISSES = [
    "clocksource: timekeeping watchdog on CPU2: hpet retried 2 times before success",
    "clocksource: wd-tsc-wd read-back delay of 181880ns, clock-skew test skipped!",
    "clocksource: Long readout interval, skipping watchdog check: cs_nsec: 7623994708 wd_nsec: 7623993107",
    "clocksource: Watchdog hpet read timed out. Readout sequence took: 61200ns",
    "clocksource: Watchdog remote CPU 4 read timed out",
]
BOOT_ID = "proc/sys/kernel/random/boot_id"


CACHE = BuildCache("~/.cache/fleetclock-build")


@cache
def watch_program(build=None):
    """The very file that hosts get, from the cache that the playbooks use."""
    return build_watch(CACHE, build or os.uname().machine)


@cache
def _odd_host_library():
    source = ROOT / "tests/integration/watch/odd_host.c"
    return CACHE.get(
        "odd_host.so",
        inputs=[],
        recipe=[source.read_text()],
        make=lambda output: compile_c(["cc"], [source], output, "-shared", "-fPIC", "-ldl"),
    )


def odd_host(**oddities):
    """The environment in which the check meets the clocks of odd_host.c."""
    variables = {f"ODD_{name.upper()}": str(value) for name, value in oddities.items()}
    return {**os.environ, "LD_PRELOAD": str(_odd_host_library()), **variables}


def check_of_this_machine(scratch):
    """The command that checks the real /sys, /proc and kernel log, and writes only to the scratch folder."""
    for name in ("sys", "proc", "dev"):
        Path(scratch, name).symlink_to(f"/{name}")
    Path(scratch, "var/lib").mkdir(parents=True)
    return [str(watch_program()), "--root", scratch, "--textfile-dir", scratch]


def manifest():
    """The namespace and the DaemonSet."""
    return yaml.safe_load((ROOT / "deploy/daemonset.yml").read_text())["items"]


def samples(text):
    """A value, or the labels of an info metric, by name without the prefix."""
    found = {}
    for name, labels, value in re.findall(r"(?m)^fleetclock_(\w+)(?:\{(.*)\})? (\S+)$", text):
        pairs = re.findall(r'(\w+)=("(?:[^"\\]|\\.)*")', labels)
        found[name] = {key: json.loads(text) for key, text in pairs} if labels else float(value)
    return found


class Watched:
    def __init__(self, folder, machine="metal", offered="tsc hpet acpi_pm", **more):
        self.root, self.textfiles = folder / "root", folder / "textfiles"
        self.state = self.root / "var/lib/fleetclock-watch"
        build_machine(self.root, machine, offered, **more)
        self.textfiles.mkdir(parents=True)
        self.state.parent.mkdir(parents=True, exist_ok=True)
        self.write(BOOT_ID, "first")
        self.command = [watch_program(), "--root", self.root, "--textfile-dir", self.textfiles]

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text if isinstance(text, bytes) else f"{text}\n".encode())

    def offer(self, offered, current=None):
        self.write(f"{SYSFS}/available_clocksource", offered)
        self.write(f"{SYSFS}/current_clocksource", current or offered.split()[0])

    def log(self, *lines, seconds=0):
        self.write(
            "dev/kmsg", "\n".join(f"4,{number},{int(seconds * 1e6)},-;{line}" for number, line in enumerate(lines))
        )

    def demote(self, seconds=0):
        self.log(WATCHDOG, "clocksource: Switched to clocksource hpet", seconds=seconds)
        self.offer("hpet acpi_pm")

    def run(self, **oddities):
        environment = odd_host(**oddities) if oddities else None
        return subprocess.run(self.command, capture_output=True, text=True, timeout=60, env=environment)

    def verdict(self, *words, **oddities):
        command = [*self.command[:-2], "--verdict", *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, env=odd_host(**oddities))

    def check(self, **oddities):
        done = self.run(**oddities)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        self.said = done.stderr
        return self.figures

    def shift_last_check(self, **seconds):
        """As if the last check had read other times."""
        lines = self.remembered
        for clock, change in seconds.items():
            lines[f"checked.{clock}"] = int(lines[f"checked.{clock}"]) + int(change * 1e9)
        (self.state / "state").write_text("".join(f"{name} {value}\n" for name, value in lines.items()))

    @property
    def remembered(self):
        return dict(line.split(" ", 1) for line in (self.state / "state").read_text().splitlines())

    @property
    def figures(self):
        return samples((self.textfiles / "fleetclock.prom").read_text())

    @property
    def line(self):
        return (self.textfiles / "fleetclock.influx").read_text()

    @property
    def events(self):
        return [json.loads(line) for line in (self.state / "changes").read_text().splitlines()]
