"""What one reader pays while others read the clock flat out."""

from __future__ import annotations

from .fleet import Context, Fleet
from .runtimes import rows_having, typical

MAX_LINES = 40


def section(fleet: Fleet) -> Context | None:
    lines = [
        {
            "label": group.label,
            "benchmark": benchmark,
            **{
                name: typical(rows, "neighbours", name)
                for name in ("count", "quiet_ns", "noisy_ns", "calls_per_second")
            },
        }
        for group in fleet.groups
        for benchmark, rows in rows_having(group.studied, "neighbours").items()
    ]
    return {"lines": lines[:MAX_LINES], "left_out": max(len(lines) - MAX_LINES, 0)} if lines else None
