"""The kernel's clocksources, as sysfs shows them."""

from __future__ import annotations

from .tree import Tree

SYSFS = "/sys/devices/system/clocksource/clocksource0"


def current(tree: Tree) -> str | None:
    """None in sandboxes that hide the file, such as gVisor."""
    return tree.text(f"{SYSFS}/current_clocksource") or None


def available(tree: Tree) -> list[str]:
    """In descending rating."""
    return tree.text(f"{SYSFS}/available_clocksource").split()
