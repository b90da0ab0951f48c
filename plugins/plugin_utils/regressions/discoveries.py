"""Holding the rate of false alarms for a fleet, whatever its size, by Benjamini and Hochberg's procedure."""

from __future__ import annotations

from typing import Callable, Sequence

from scipy.stats import false_discovery_control

from .movement import Comparison

# Takes the chance below which a rise counts.
Test = Callable[[float], Comparison]


def discover(tests: Sequence[Test], rate: float) -> list[Comparison]:
    """Where nothing has changed, any of them finds a slowdown with at most that chance."""
    if not tests:
        return []
    first = [test(rate / len(tests)) for test in tests]
    found = int((false_discovery_control([one.chance for one in first]) <= rate).sum())
    # The more that have slowed, the less evidence each needs.
    cutoff = rate * found / len(tests)
    return [test(cutoff) if found > 1 and one.near_miss <= cutoff else one for test, one in zip(tests, first)]
