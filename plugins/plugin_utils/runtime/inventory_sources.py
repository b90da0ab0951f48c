"""Noticing an inventory that failed to load, about which Ansible only warns."""

from __future__ import annotations

import os
import re
from typing import Any, Iterable, Iterator, Sequence

from ansible import constants
from ansible.inventory.manager import IGNORED
from ansible.utils.path import unfrackpath

from ...module_utils.errors import FleetclockError

# Ansible names it when nothing else is named. Most machines have none, or one that is all comments.
_FALLBACK = "/etc/ansible/hosts"
_LOOK = "See Ansible's warnings above, and `ansible-inventory --graph` with the same -i."


def require_loaded(inventory: Any) -> None:
    """`inventory` is Ansible's InventoryManager, which has no public way to tell."""
    loaded = set(inventory._inventory.processed_sources)
    sources = (given if "," in given else unfrackpath(given, follow=False) for given in inventory._sources if given)
    failed = [part for part in _parts(sources) if part not in loaded and (part != _FALLBACK or os.path.exists(part))]
    if failed:
        raise FleetclockError(
            f"The inventory {', '.join(failed)} failed to load, so hosts or their settings may be missing. {_LOOK} "
            "Mend it, or if it is no inventory, take it out of the command or the folder. No host was touched."
        )


def play_pattern(
    hosts: Sequence[str], sources: Sequence[str], limit: str | None, *, contacts_hosts: bool, needs_inventory: bool
) -> str:
    """The hosts for one of our plays. A play that matches none runs no task and exits 0, so it is refused here."""
    named = [source for source in sources if source != _FALLBACK]
    controller_allowed = not limit or not set(re.split(r"[\s,:]+", limit)).isdisjoint(constants.LOCALHOST)
    if not hosts and named and (contacts_hosts or not controller_allowed):
        raise FleetclockError(
            f"The inventory {', '.join(source or repr('') for source in named)} gave no hosts: it failed to load, or "
            f"it is empty. {_LOOK} Mend it, or name another with -i. No host was touched."
        )
    if not hosts and (needs_inventory or not controller_allowed):
        raise FleetclockError("There is no inventory, so there is no such host to run on. Name one with -i.")
    if not contacts_hosts:
        return "all:localhost"
    return "all" if hosts else "localhost"


def _parts(sources: Iterable[str]) -> Iterator[str]:
    """Ansible counts a folder as loaded if any one of its files is."""
    for source in sources:
        if os.path.isdir(source):
            names = (name for name in sorted(os.listdir(source)) if not IGNORED.search(os.fsencode(name)))
            yield from _parts(os.path.join(source, name) for name in names)
        else:
            yield source
