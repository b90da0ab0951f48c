"""Refuses runs that Ansible would allow: on an inventory that failed to load, or with some of our tasks skipped."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

from ansible import constants, context
from ansible.inventory.manager import IGNORED
from ansible.utils.path import unfrackpath

from ...module_utils.errors import FleetclockError
from ..commands import is_our_playbook

# Ansible names it when nothing else is named. Most machines have none, or one that is all comments.
_FALLBACK = "/etc/ansible/hosts"
_LOOK = "See Ansible's warnings above, and `ansible-inventory --graph` with the same -i."


def require_loaded(inventory: Any) -> None:
    """Refuses an InventoryManager of which a source failed to load. Ansible has no public way to tell."""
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
    """The sources, with each folder as its files. Ansible counts a folder as loaded if any one of them is."""
    for source in sources:
        if os.path.isdir(source):
            names = (name for name in sorted(os.listdir(source)) if not IGNORED.search(os.fsencode(name)))
            yield from _parts(os.path.join(source, name) for name in names)
        else:
            yield source


# Our tasks have no tags, so only these select or skip them.
_EVERY_TASK = {"all", "untagged"}


def skipping_option() -> str | None:
    """The option, if any, with which a run can enter a role in the middle."""
    if context.CLIARGS.get("step"):
        return "--step"
    return "--start-at-task" if context.CLIARGS.get("start_at_task") else None


def require_whole_playbook() -> None:
    """Refuses to run a part of one of our playbooks. In a user's own, these options are for the user's tasks."""
    named = context.CLIARGS.get("args") or ()
    if not any(name.startswith("fleetclock.timers.") or is_our_playbook(Path(name)) for name in named):
        return
    if option := skipping_option():
        raise FleetclockError(
            f"{option} would skip checks that the later tasks rely on. Run without it: the playbook is safe to run "
            "again from its start, and --check shows what it would do. No host was touched."
        )
    tags = set(context.CLIARGS.get("tags") or ["all"])
    if tags.isdisjoint(_EVERY_TASK):
        raise FleetclockError(
            "fleetclock's playbooks have no tags, so --tags would run nothing. Leave it out, or add --tags all if "
            "it comes from Ansible's configuration. Choose hosts with --limit. No host was touched."
        )
    skipped = set(context.CLIARGS.get("skip_tags") or ())
    # Tags that ansible.cfg always skips are meant for other playbooks.
    if skipped & _EVERY_TASK or skipped - set(constants.TAGS_SKIP):
        raise FleetclockError(
            "fleetclock's playbooks have no tags, so --skip-tags would skip all or nothing. Leave it out, and choose "
            "what is done with the variables. No host was touched."
        )


def require_no_stepping() -> None:
    if context.CLIARGS.get("step"):
        raise FleetclockError(
            "With --step, a check could be skipped and the change still made. Run without it; --check shows what "
            "would change. No host was touched."
        )
