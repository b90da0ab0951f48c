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


def is_demoted(name: str, in_use: str | None, listed: list[str]) -> bool:
    """Whether sysfs alone shows that the kernel has given up on a source that it still lists, or still runs on.

    Such a source is rated 0. With a periodic tick it is listed below jiffies, and stays in use if it was asked for by
    name. Otherwise it is hidden, and stays in use if no other source can drive high-resolution timers.
    """
    return "jiffies" in listed[: listed.index(name)] if name in listed else name == in_use
