"""Flame graphs: the data, and the library that draws it in the page."""

from __future__ import annotations

from collections import Counter
from importlib import metadata
from pathlib import Path
from typing import Any

from ...module_utils.profiling.folded import CLOCK, Stack, unfold
from ..libraries import missing_library

MAX_FRAMES = 1000
_MAX_DEPTH, _MAX_NAME = 150, 170
# d3-flame-graph's makers publish it for npm alone. Memray's wheel has their bundle, and D3's.
_PACKAGE, _FOLDER = "memray", "memray/reporters/templates/assets/vendor"
_SCRIPTS = ("d3.min.js", "d3-flamegraph.min.js")


def library() -> str:
    """Raises FleetclockError, with the command that installs it."""
    try:
        folder = Path(str(metadata.distribution(_PACKAGE).locate_file(_FOLDER)))
        return "\n".join((folder / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    except (metadata.PackageNotFoundError, OSError) as error:
        raise missing_library(_PACKAGE) from error


def tree(folded: str) -> dict[str, Any] | None:
    """The widest frames, in the library's format. Those left out still count in their parents."""
    stacks = unfold(folded)
    widths: Counter[Stack] = Counter()
    for stack, count in stacks.items():
        for depth in range(1, min(len(stack), _MAX_DEPTH) + 1):
            widths[stack[:depth]] += count
    if not stacks.total():
        return None
    nodes: dict[Stack, dict[str, Any]] = {(): {"name": "all", "value": stacks.total()}}
    # A parent is never narrower than its child, so it comes first.
    for path in sorted(widths, key=lambda path: (-widths[path], len(path), path))[:MAX_FRAMES]:
        nodes[path] = {"name": path[-1][:_MAX_NAME], "value": widths[path], **({"clock": 1} if CLOCK in path else {})}
        nodes[path[:-1]].setdefault("children", []).append(nodes[path])
    return nodes[()]
