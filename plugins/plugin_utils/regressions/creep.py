"""A cost that rises a little in each run, which change points would cut into many small steps."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from .samples import Values

_LEAST_RUNS = 4
_MOST_CORNERS = 40


def ramp(signal: Values, ends: Sequence[int], penalty: float) -> tuple[int, int] | None:
    """Where a steady rise starts and ends, if that fits better than the steps at `ends`, each at that penalty."""
    if len(ends) < 3 or len(signal) <= _LEAST_RUNS:
        return None
    as_steps = sum(float(np.var(part)) * len(part) for part in np.split(signal, ends[:-1])) + penalty * (len(ends) - 1)
    corners = np.unique(np.linspace(0, len(signal) - 1, _MOST_CORNERS).round().astype(int))
    starts, stops = (corners[side] for side in np.nonzero(corners[:, None] + _LEAST_RUNS <= corners))
    shapes = np.clip(np.arange(len(signal)), starts[:, None], stops[:, None]).astype(float)
    shapes -= shapes.mean(axis=1, keepdims=True)
    centred = signal - signal.mean()
    explained = np.maximum(shapes @ centred, 0) ** 2 / (shapes**2).sum(axis=1)
    # A corner inside the history must earn its place.
    misfit = centred @ centred - explained + penalty / 2 * ((starts > 0).astype(int) + (stops < len(signal) - 1))
    best = int(np.argmin(misfit))
    return (int(starts[best]), int(stops[best])) if misfit[best] + penalty < as_steps else None
