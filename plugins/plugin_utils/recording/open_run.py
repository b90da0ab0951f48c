"""A run that is being written, as the tasks of a play pass it on."""

from __future__ import annotations

from typing import TypedDict


class OpenRun(TypedDict, total=False):
    """In check mode its id and path are empty."""

    id: str
    path: str
    started: str
    kind: str
    resumed: bool
    max_unreachable_percent: float
    fail_on: str
