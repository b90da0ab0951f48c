"""What an operator may set about the gate, and the rates of false alarms that they may not."""

from __future__ import annotations

from typing import NamedTuple

from ..settings.values import checked

USUAL_SMALLEST = 1.10
# Each is for a whole fleet, of any size. Together they make one run in 50.
GROUP_RATE, HOST_RATE, PEER_RATE = 0.004, 0.015, 0.001


class Policy(NamedTuple):
    # The smallest slowdown that matters, as a ratio.
    smallest: float = USUAL_SMALLEST
    bad_runs: int = 1
    groups_only: bool = False


class Sensitivity(NamedTuple):
    """How readily one comparison reports a slowdown: its chance of a false alarm, and the smallest ratio."""

    false_alarms: float = 0.006
    smallest: float = USUAL_SMALLEST


DEFAULT_POLICY, DEFAULT_SENSITIVITY = Policy(), Sensitivity()


def policy_of(min_slowdown_percent: float, bad_runs: int, *, groups_only: bool) -> Policy:
    percent = checked("timer_results_min_slowdown_percent", min_slowdown_percent)
    return Policy(1 + percent / 100, checked("timer_results_bad_runs", bad_runs), groups_only)
