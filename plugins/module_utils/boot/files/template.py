"""/etc/kernel/cmdline, from which kernel-install makes the entry of a future kernel.

Without it or the vendor's copy, kernel-install takes /proc/cmdline, which lags behind a tune or a revert.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ...kernel import cmdline
from ...records.audit import KERNEL_UPDATE
from . import sites
from .plan import Draft

PATH = "/etc/kernel/cmdline"
VENDOR_PATH = "/usr/lib/kernel/cmdline"
# What the loader or kernel-install adds to each entry by itself.
_PER_ENTRY = ("BOOT_IMAGE=", "initrd=", "systemd.machine_id=")


class Origin(NamedTuple):
    """Something from which later entries get their command line."""

    # KERNEL_UPDATE, or REGENERATION where only a run of the menu's generator brings it in.
    when: str
    path: str
    cmdline: str


def find_sites(text: str) -> list[sites.Site]:
    """Newer releases drop lines that start with '#' and older ones pass them on, so ours never goes on such a line."""
    lines = [sites.plain_site("", text, *line.span()) for line in re.finditer(r"(?m)^[ \t]*[^#\s][^\r\n]*", text)]
    return [sites.Site("cmdline", [word for line in lines for word in line.words], lines[-1].end if lines else 0)]


def text_for_future_kernels(draft: Draft) -> str | None:
    text = draft.read(PATH)
    return draft.read(VENDOR_PATH) if text is None else text


def origin(draft: Draft) -> Origin:
    for path in (PATH, VENDOR_PATH):
        text = draft.read(path)
        if text is not None:
            return Origin(KERNEL_UPDATE, path, find_sites(text)[0].cmdline)
    return Origin(KERNEL_UPDATE, "/proc/cmdline", draft.root.running_cmdline())


def made_from(entry_cmdline: str) -> str:
    words = cmdline.written_words(entry_cmdline)
    return " ".join(word for word in words if not word.startswith(_PER_ENTRY)) + "\n"


def select(draft: Draft, name: str, default_cmdline: str) -> None:
    """`default_cmdline` is the default entry's before our edit, from which a missing file is made."""
    text = text_for_future_kernels(draft)
    if text is None:
        text = made_from(default_cmdline)
    elif cmdline.selects(find_sites(text)[0].cmdline, name):
        return
    draft.write(PATH, sites.select(PATH, text, find_sites, name))
