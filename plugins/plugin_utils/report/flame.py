"""Flame graphs: the frames that templates/profile.js draws."""

from __future__ import annotations

from collections import Counter
from typing import TypedDict

from ...module_utils.profiling.folded import CLOCK, Stack, unfold

MAX_FRAMES = 1000
_MAX_DEPTH, _MAX_NAME = 150, 170


class Frame(TypedDict, total=False):
    name: str
    value: int
    # 1 where it reads the time.
    clock: int
    children: list[Frame]


def tree(folded: str) -> Frame | None:
    """The widest frames, with each one's children in order of name. Those left out still count in their parents."""
    stacks = unfold(folded)
    widths: Counter[Stack] = Counter()
    for stack, count in stacks.items():
        for depth in range(1, min(len(stack), _MAX_DEPTH) + 1):
            widths[stack[:depth]] += count
    if not stacks.total():
        return None
    nodes: dict[Stack, Frame] = {(): {"name": "all", "value": stacks.total()}}
    # A parent is never narrower than its child, so no frame is kept without its parent.
    widest = sorted(widths, key=lambda path: (-widths[path], len(path), path))[:MAX_FRAMES]
    for path in sorted(widest):
        nodes[path] = {"name": path[-1][:_MAX_NAME], "value": widths[path]}
        if CLOCK in path:
            nodes[path]["clock"] = 1
        nodes[path[:-1]].setdefault("children", []).append(nodes[path])
    return nodes[()]
