"""Removes what launches have made: a launch's own at its end, and any launch's once it has expired."""

from __future__ import annotations

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, Iterable

from ...module_utils.errors import FleetclockError
from ..runtime.companion import accompany_playbook
from .provider import Owned, Provider

# An instance that was being launched can take a while to be listed.
_PAUSES = (0, 5, 15, 40)


def expired(provider: Provider) -> list[Owned]:
    return [thing for thing in provider.owned() if thing.tags.expires <= time.time()]


def remove(provider: Provider, things: Iterable[Owned]) -> list[str]:
    """Tries every one, and returns a sentence for each that may remain."""
    problems = []
    for thing in things:
        try:
            provider.remove(thing)
        except FleetclockError as error:
            problems.append(f"The {thing.kind} {thing.id} may remain. {error}")
    return problems


def end_launch(provider: Provider, launch: str) -> list[str]:
    """Removes what a launch is known to have made, and then what is listed as its own, since an answer can get lost."""
    known, provider.made = provider.made, []
    problems = remove(provider, known)
    try:
        listed = provider.owned()
    except FleetclockError as error:
        return [*problems, f"Cannot check that nothing remains. {error}"]
    return problems + remove(provider, [one for one in listed if one.tags.launch == launch and one not in known])


def stand_by(new_provider: Callable[[], Provider], launch: str, work: Path) -> None:
    """Starts a process that ends the launch if ansible-playbook ends while the work folder is still there."""

    def clean_up() -> None:
        if not work.exists():
            return
        shutil.rmtree(work, ignore_errors=True)
        for pause in _PAUSES:
            time.sleep(pause)
            with suppress(FleetclockError):
                end_launch(new_provider(), launch)

    accompany_playbook(every=1, tick=work.exists, if_it_ends=clean_up)
