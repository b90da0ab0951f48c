"""Tells one machine from another, whatever names and addresses they have been given."""

from __future__ import annotations

import hashlib
from pathlib import Path

from ..system.tree import Tree

# A copy of a disk keeps the first, unless its image was sealed. The firmware or the hypervisor gives the others.
_IDS = ("/etc/machine-id", "/sys/class/dmi/id/product_uuid", "/sys/hypervisor/uuid")


def machine_id(root: Path) -> str | None:
    """A digest that lasts across reboots, and differs in a clone. None if the machine has no id. It needs root."""
    tree = Tree(root)
    # Kernels differ in the case in which they print a UUID.
    ids = [tree.text(path).lower() for path in _IDS]
    return _digest(ids) if any(ids) else None


def kernel_id(root: Path) -> str:
    """A digest that is the same for two logins only if they reach one running kernel."""
    tree = Tree(root)
    # Guests that were cloned with their memory share a boot id, and differ in their network cards.
    cards = [path.rpartition("/")[0] for path in sorted(tree.glob("/sys/class/net/*/device"))]
    addresses = [tree.text(f"{card}/address") for card in cards]
    return _digest([tree.boot_id(), machine_id(root) or "", *addresses])


def is_inherited(root: Path, written_on: str | None) -> bool:
    """Whether a record that names that machine came here with a copy of its disk."""
    return written_on is not None and written_on != machine_id(root)


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(" ".join(["fleetclock", *parts]).encode()).hexdigest()[:16]
