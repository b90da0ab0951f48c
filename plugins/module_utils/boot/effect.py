"""What an edit means for the next boot, as opposed to the files that it touches."""

from __future__ import annotations

from ..errors import FleetclockError
from ..kernel import cmdline
from . import detect, unit
from .files.plan import Draft, Effect


def between(found: Draft, draft: Draft) -> Effect:
    """`found` is the root without a trial, and `draft` is that with the edit."""
    changed = draft.differences(found)
    units = {draft.root.resolve(path, follow=False) for path in (unit.PATH, unit.LINK, unit.RULE)}
    # Loaders read nothing from /etc: what is there serves future kernels.
    entries = any(not path.startswith(("/etc/", "/usr/")) for path in changed)
    return Effect(
        cmdline=entries and _lines_differ(found, draft, one_shot=False),
        unit=bool(changed & units),
        trial=bool(found.plan().changes) and _lines_differ(Draft(found.root), found, one_shot=True),
    )


def _lines_differ(before: Draft, after: Draft, *, one_shot: bool) -> bool:
    """A line that cannot be worked out counts as changed."""
    try:
        old, new = (detect.booting_loader(draft.copy(), force=True).next_cmdline(one_shot) for draft in (before, after))
    except FleetclockError:
        return True
    return cmdline.words(old) != cmdline.words(new)
