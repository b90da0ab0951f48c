"""Programs that know how much of their CPU goes to the clock, and a profile of them without Ansible."""

import contextlib
import math
import re
import subprocess
import time
from pathlib import Path

from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.folded import CLOCK, unfold
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.profiler import profile_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import profile_options

from tests.support.lab import send
from tests.support.playbooks import ROOT

SOURCES = ROOT / "tests/integration/profiling"
DEFAULTS = profile_options("localhost", {}.get)
_INTERRUPT_ENTRY = re.compile(r"asm_(sysvec_\w+|common_interrupt)")


class Workloads:
    """Builds them in `folder`, and gives their command lines."""

    def __init__(self, folder):
        self.folder = Path(folder)
        flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-fomit-frame-pointer", SOURCES / "known_share.c"]
        subprocess.run(["gcc", *flags, "-o", self.folder / "named"], check=True)
        subprocess.run(["gcc", *flags, "-s", "-o", self.folder / "stripped"], check=True)
        subprocess.run(["javac", "-d", self.folder, SOURCES / "KnownShare.java"], check=True)

    def c(self, percent, path="vdso", build="stripped"):
        return [self.folder / build, percent, path]

    def java(self, percent, *flags):
        return ["java", "-XX:+UseSerialGC", "-Xmx32m", *flags, "-cp", self.folder, "KnownShare", percent]


def build_order_service(folder):
    subprocess.run(["javac", "--release", "8", "-d", folder, ROOT / "bench-src/demo/OrderService.java"], check=True)


def start_order_service(guest, scratch):
    """Starts the demonstration service as the unit `orders`, with a /tmp of its own."""
    build_order_service(scratch)
    send(guest, scratch / "OrderService.class", "/opt/OrderService.class")
    guest.run("systemd-run --unit orders -p PrivateTmp=yes -p User=operator1 java -Xmx32m -cp /opt OrderService")
    guest.run("until journalctl -u orders | grep -q 'orders a second'; do sleep 1; done")


class Running:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def counters(self):
        """Nanoseconds in clock calls, nanoseconds in all, and clock calls."""
        self.process.stdin.write(b"\n")
        return [int(word) for word in self.process.stdout.readline().split()]

    def seconds_for(self, cpu_seconds):
        """Returns how long the program now takes to get that much CPU, which decides the number of samples."""
        began, before = time.monotonic(), self.counters()[1]
        while (used := self.counters()[1] - before) < 2e8:
            time.sleep(0.05)
        return math.ceil(cpu_seconds * (time.monotonic() - began) / (used / 1e9))

    def profiled(self, **options):
        """The profile's sections, and the share that the program measured meanwhile."""
        before = self.counters()
        sections = profile(**{"pid": self.pid, **options})
        clock, total, _calls = (after - earlier for after, earlier in zip(self.counters(), before))
        return sections, clock / total


@contextlib.contextmanager
def running(command):
    """Yields once the program has warmed up."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            program = Running(process)
            while program.counters()[1] < 3e8:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
            yield program
        finally:
            process.stdin.close()
            process.kill()


def outside_interrupts(sections):
    """Returns the share of the samples in which the program itself ran.

    The kernel serves others' interrupts, such as a disk's, on the program's time. The program cannot see that, and
    books it to the clock call that was interrupted. The profile rightly does not.
    """
    stacks = unfold(sections["folded"])
    interrupted = 0
    for stack, count in stacks.items():
        if CLOCK not in stack and any(_INTERRUPT_ENTRY.match(frame) for frame in stack):
            interrupted += count
    return 1 - interrupted / stacks.total()


def profile(**options):
    return profile_host({**DEFAULTS, **options})
