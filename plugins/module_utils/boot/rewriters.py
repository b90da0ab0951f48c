"""Signs that a tool which we do not know will write an edited file anew, and so drop our argument."""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress

from ..errors import FleetclockError
from .files import template
from .files.plan import Draft
from .refusal import Refusal

_HOOKS = ("/etc/kernel/postinst.d", "/etc/kernel/install.d", "/etc/initramfs/post-update.d")
_HEADING_LINES = 5
_GENERATED = re.compile(r"(?im)^#.*\b(generated|do not edit|overwritten)\b")
_MANAGED = re.compile(r"(?im)^#.*\b(?:managed|generated|controlled)\b.*\b(puppet|chef|salt)|^#.*\b(ansible) managed")
_MAX_HOOK_BYTES = 256 * 1024


def check(draft: Draft, edited: set[str], without_generator: list[str], *, force: bool) -> None:
    """`without_generator` are the files from which, as far as we know, nothing is made and which nothing makes."""
    for path in sorted(edited):
        tool = _MANAGED.search(_heading(draft, path))
        if tool:
            draft.note(
                f"{path} is managed by {tool[1] or tool[2]}, whose next run may drop the argument. Add it there."
            )
    for path in without_generator:
        sign = _sign(draft, path) if draft.root.resolve(path) in edited else None
        if sign and not force:
            raise Refusal(
                f"{sign}, so a kernel update may drop the argument. Add it to the settings of what writes that file.",
                force_if="an update keeps the arguments",
            )
        if sign:
            draft.note(f"Editing {path} as forced, although {sign}.")


def _heading(draft: Draft, path: str) -> str:
    return "\n".join((draft.root.read(path) or "").split("\n", _HEADING_LINES)[:_HEADING_LINES])


def _sign(draft: Draft, path: str) -> str | None:
    if _GENERATED.search(_heading(draft, path)):
        return f"{path} says that it is generated"
    name = re.escape(path if path == template.PATH else posixpath.basename(path))
    writes = re.compile(rf"(?m)^[^#\n]*(?:>|\btee\s|\b(?:mv|cp|install)\s.*\s)\s*[\"']?[^\s\"']*{name}[\"']?(?:\s|$)")
    for hook in (f"{folder}/{name}" for folder in _HOOKS for name in draft.root.names(folder)):
        with suppress(FleetclockError):
            if writes.search(draft.root.read(hook, _MAX_HOOK_BYTES) or ""):
                return f"{hook} writes {path}"
    return None
