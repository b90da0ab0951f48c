"""How much sampling slows a workload: its calls a second in short turns, with and without perf."""

import math
import statistics
import tempfile
import threading
import time

from ansible_collections.fleetclock.timers.plugins.module_utils.profiling import perf
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.target import Family

from tests.support.workloads import DEFAULTS, Workloads, running

PAIRS, MAX_SLOWDOWN = 20, 0.02
# The turn lies inside a recording of one second, after perf's start.
LEAD_SECONDS, TURN_SECONDS = 0.35, 0.6


def speed(program):
    _clock, _total, before = program.counters()
    began = time.monotonic()
    time.sleep(TURN_SECONDS)
    return (program.counters()[2] - before) / (time.monotonic() - began)


def speed_while_sampled(program, settings):
    speeds = []
    turn = threading.Timer(LEAD_SECONDS, lambda: speeds.append(speed(program)))
    with perf.recording() as recording:
        turn.start()
        recording.record(Family(program.pid), settings)
        turn.join()
        assert next(recording.lines(), None), "perf took no samples"
    return speeds[0]


def main() -> bool:
    passed, event = True, perf.usable_event()
    with tempfile.TemporaryDirectory() as folder:
        workloads = Workloads(folder)
        for name, command, stacks in (("C", workloads.c(30), "dwarf"), ("Java", workloads.java(30), "fp")):
            settings = perf.Settings(event, DEFAULTS["hertz"], stacks, 1, DEFAULTS["max_mib"] << 20)
            with running(command) as program:
                slowdowns = [speed(program) / speed_while_sampled(program, settings) - 1 for _ in range(PAIRS)]
            slowdown, error = statistics.median(slowdowns), 1.25 * statistics.stdev(slowdowns) / math.sqrt(PAIRS)
            print(f"{name}, {event} with {stacks} stacks: {slowdown:+.2%} slower, standard error {error:.2%}")
            # A low median among noisy turns proves nothing.
            passed &= slowdown + 1.96 * error < MAX_SLOWDOWN
    print(f"The target is under {MAX_SLOWDOWN:.0%}, for the upper end of the 95% interval")
    return passed
