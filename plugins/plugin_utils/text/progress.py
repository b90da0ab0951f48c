"""How far a step has come through its hosts."""

from __future__ import annotations

from dataclasses import dataclass

# Lines come no closer than this, nor than a tenth of the time so far, so that a long run prints a few dozen.
_LEAST_PAUSE_SECONDS = 5


@dataclass
class Progress:
    step: str
    total: int
    started: float
    done: int = 0
    failed: int = 0
    _told_at: float = 0

    def count(self, now: float, *, failed: bool = False) -> str | None:
        """Counts one host. Gives a line if one is due."""
        self.done += 1
        self.failed += failed
        spent = now - self.started
        finished = self.done >= self.total
        due = spent - self._told_at >= max(_LEAST_PAUSE_SECONDS, spent / 10)
        if self.total < 2 or self.done > self.total or not (due or (finished and self._told_at)):
            return None
        self._told_at = spent
        time = f"in {rough(spent)}" if finished else f"about {rough(spent * (self.total / self.done - 1))} left"
        failures = f" ({self.failed:,} failed)" if self.failed else ""
        return f"{self.step}: {self.done:,} of {self.total:,} hosts{failures}, {time}"


def rough(seconds: float) -> str:
    """A length of time, to two or three figures."""
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
