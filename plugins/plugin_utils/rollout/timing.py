"""How long turns will take, worked out from how long the hosts' checks took."""

from __future__ import annotations

import math
from statistics import fmean
from typing import NamedTuple, Sequence

# A turn's steps, in units of a check's. `make perf` holds the estimate against a real run.
_STEPS_IN = {"tune": 3.6, "revert": 1.3, "compare": 3.6, "qualify": 3.6}
_STEPS_AROUND_A_REBOOT = 5
# Nothing has been measured of it before the first turn.
REBOOT_SECONDS = 120
# What a host's turn spends on the rate of its clock, unless that long has passed since its check.
BASELINE_SECONDS = 5


class Cost(NamedTuple):
    """Of one step on one host: the time that it took, and the controller's CPU time."""

    seconds: float = 0
    cpu_seconds: float = 0


class Work(NamedTuple):
    """What one host does in its turn."""

    goal: str
    soak_seconds: int
    reboots: bool


class Pace(NamedTuple):
    """A step on n hosts takes one wait for each round of forks, and n shares of the controller's CPUs."""

    wait_seconds: float
    share_seconds: float
    forks: int

    @classmethod
    def of(cls, checks: Sequence[Cost], *, forks: int, cpus: int) -> Pace:
        if not checks:
            return cls(0, 0, forks)
        share = fmean(check.cpu_seconds for check in checks) / cpus
        queueing = share * min(len(checks), forks)
        return cls(max(fmean(check.seconds for check in checks) - queueing, 0), share, forks)

    def check_seconds(self, hosts: int) -> float:
        return math.ceil(hosts / self.forks) * self.wait_seconds + hosts * self.share_seconds

    def turn_seconds(self, work: Sequence[Work]) -> float:
        rounds = math.ceil(len(work) / self.forks)
        steps = max(_steps(one) for one in work)
        return rounds * max(_waiting(one) for one in work) + steps * self.check_seconds(len(work))


def _steps(work: Work) -> float:
    return _STEPS_IN[work.goal] + _STEPS_AROUND_A_REBOOT * work.reboots


def _waiting(work: Work) -> float:
    soak = work.soak_seconds if work.goal == "tune" else 0
    return 2 * soak + REBOOT_SECONDS if work.reboots else soak
