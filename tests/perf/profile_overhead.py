"""What sampling costs a workload: its CPU time for each call, in short turns with and without perf.

At the usual rate that cost is lost in a shared machine's noise. It grows with the number of samples, so they are taken
ten times as often, and the cost of one is scaled back.
"""

import math
import os
import statistics
import tempfile
import threading
import time
from pathlib import Path

from ansible_collections.fleetclock.timers.plugins.module_utils.profiling import perf
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.target import Family

from tests.support.workloads import DEFAULTS, Workloads, running

PAIRS, MAX_SLOWDOWN, OFTENER = 30, 0.02, 10
# The turn lies inside a recording of one second, after perf's start.
LEAD_SECONDS, TURN_SECONDS = 0.35, 0.6


def cpu_seconds(pid):
    """With the time in hardware interrupts, where the samples are taken, if the kernel counts that apart."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    interrupts = int(Path("/proc/stat").read_text().split()[6]) / os.sysconf("SC_CLK_TCK")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9 + interrupts


def cost(program):
    calls, spent = program.counters()[2], cpu_seconds(program.pid)
    time.sleep(TURN_SECONDS)
    calls = program.counters()[2] - calls
    return (cpu_seconds(program.pid) - spent) / calls


def cost_while_sampled(program, settings):
    costs = []
    turn = threading.Timer(LEAD_SECONDS, lambda: costs.append(cost(program)))
    with perf.recording() as recording:
        turn.start()
        recording.record(Family(program.pid), settings)
        turn.join()
        assert next(recording.lines(), None), "perf took no samples"
    return costs[0]


def main() -> bool:
    passed, event, hertz = True, perf.usable_event(), DEFAULTS["hertz"] * OFTENER
    allowed = Path("/proc/sys/kernel/perf_event_max_sample_rate")
    with tempfile.TemporaryDirectory() as folder:
        workloads = Workloads(folder)
        for name, command, stacks in (("C", workloads.c(30), "dwarf"), ("Java", workloads.java(30), "fp")):
            settings = perf.Sampling(event, hertz, stacks, 1, DEFAULTS["max_mib"] << 20)
            with running(command) as program:
                slowdowns = [
                    (cost_while_sampled(program, settings) / cost(program) - 1) / OFTENER for _ in range(PAIRS)
                ]
            assert int(allowed.read_text()) >= hertz, "The kernel took fewer samples than were asked for."
            slowdown, error = statistics.median(slowdowns), 1.25 * statistics.stdev(slowdowns) / math.sqrt(PAIRS)
            print(f"{name}, {event} with {stacks} stacks: {slowdown:+.2%} more CPU, standard error {error:.2%}")
            # A low median among noisy turns proves nothing.
            passed &= slowdown + 1.96 * error < MAX_SLOWDOWN
    print(f"The target is under {MAX_SLOWDOWN:.0%} at {DEFAULTS['hertz']} Hz, for the upper end of the 95% interval")
    return passed
