"""How much sampling slows a workload: its calls a second in short turns, with and without perf."""

import math
import statistics
import tempfile
import threading
import time

from ansible_collections.fleetclock.timers.plugins.module_utils.profiling import perf
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.target import Family

from tests.support.workloads import DEFAULTS, Workloads, running

ROUNDS, MAX_SLOWDOWN = 80, 0.02
# The turn lies inside a recording of one second, after perf's start.
LEAD_SECONDS, TURN_SECONDS = 0.35, 0.5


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


def slowdowns(program, settings):
    """Each sampled turn against the plain ones on both sides of it, so that the machine's drift cancels out."""
    before = speed(program)
    for _ in range(ROUNDS):
        sampled, after = speed_while_sampled(program, settings), speed(program)
        yield (before + after) / 2 / sampled - 1
        before = after


def median_interval(values):
    """The 95% interval of the median, from ranks alone: a busy neighbour gives the values long tails."""
    ordered = sorted(values)
    outside = math.floor((len(ordered) - 1.96 * math.sqrt(len(ordered))) / 2)
    return ordered[outside - 1], ordered[-outside]


def main() -> bool:
    passed, event = True, perf.usable_event()
    with tempfile.TemporaryDirectory() as folder:
        workloads = Workloads(folder)
        for name, command, stacks in (("C", workloads.c(30), "dwarf"), ("Java", workloads.java(30), "fp")):
            settings = perf.Settings(event, DEFAULTS["hertz"], stacks, 1, DEFAULTS["max_mib"] << 20)
            with running(command) as program:
                found = list(slowdowns(program, settings))
            low, high = median_interval(found)
            print(f"{name}, {event}, {stacks} stacks: {statistics.median(found):+.2%} ({low:+.2%} to {high:+.2%})")
            passed &= high < MAX_SLOWDOWN
    print(f"The target is a slowdown under {MAX_SLOWDOWN:.0%}, for the whole interval")
    return passed
