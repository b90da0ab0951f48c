"""The level that a host is held to: the highest that it keeps coming back to. A rare run is no level."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Hashable, Sequence

# Of the runs before a change, so many are looked at.
WINDOW = 30
# A level that the host has left for this many runs is over.
LONG_GONE = 8
# A run may be this much faster by luck alone. In a short history, any run may thus be the one that shows the level.
LUCK, _SHORT_HISTORY = math.log(1.4), 4
_LEAST_SHARE = 0.15
# What it takes for a level above the host's present one to count. Disturbed runs hardly ever agree this often.
SURE_RUNS, SURE_SHARE = 3, 0.25


def upper_level(
    values: Sequence[float], setups: Sequence[Hashable], now: tuple[float, Hashable], width: float, *, lucky: bool
) -> list[int]:
    """Positions in `values`. Those within `width` of a level are on it. A setup is all that was recorded of a run."""
    ceiling = now[0] + 0.75 * width
    recurring = max(2, math.ceil(_LEAST_SHARE * len(values)))
    tried = math.inf
    for top in sorted(values, reverse=True):
        needed = 1 if lucky and len(values) <= _SHORT_HISTORY and top - min(values) < LUCK else recurring
        if top > tried or sum(top - 1.5 * width <= value <= top for value in values) < needed:
            continue
        level, members = _settled(values, top, width)
        tried = min(top, level - width)
        episodes = 1 + sum(later - earlier > 1 for earlier, later in zip(members, members[1:]))
        lower = [place for place, value in enumerate(values) if value < level - width]
        is_sure = episodes > 1 and len(members) >= max(SURE_RUNS, SURE_SHARE * len(values))
        is_sure = is_sure and fmean([(values[place] - level) ** 2 for place in members]) < (width / 2) ** 2
        is_over = episodes == 1 and sum(place > members[-1] for place in lower) >= LONG_GONE
        # As when a slow kernel was rolled back and is now here again.
        is_explained = bool(lower) and all(setups[place] == now[1] for place in members)
        is_explained = is_explained and all(setups[place] != now[1] for place in lower) and lower[-1] > members[-1]
        if len(members) >= needed and (level <= ceiling or is_sure) and not is_over and not is_explained:
            return members
    return [place for place, value in enumerate(values) if value <= ceiling + width] or list(range(len(values)))


def _settled(values: Sequence[float], top: float, width: float) -> tuple[float, list[int]]:
    """From the highest value down to the middle of the nearest crowd."""
    members = [place for place, value in enumerate(values) if top - 1.5 * width <= value <= top]
    for _step in range(6):
        level = fmean([values[place] for place in members])
        earlier, members = members, [place for place, value in enumerate(values) if abs(value - level) <= width]
        if members in (earlier, []):
            return level, earlier
    return level, members
