"""/etc/kernel/cmdline, from which kernel-install makes the entry of a future kernel.

Without it or the vendor's copy, kernel-install takes /proc/cmdline, which lags behind a tune or a revert.
"""

from __future__ import annotations

import os
import re

from . import cmdline, grub_settings, sites
from .loader import KERNEL_UPDATE, Origin
from .plan import Draft
from .root import Root

PATH = "/etc/kernel/cmdline"
VENDOR_PATH = "/usr/lib/kernel/cmdline"
# What the loader or kernel-install adds to each entry by itself.
_PER_ENTRY = ("BOOT_IMAGE=", "initrd=", "systemd.machine_id=")
# Files that an installer writes in one go are not a change waiting to be synced.
_SAME_MOMENT_SECONDS = 60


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
    words = [entry_cmdline[start:end] for start, end in cmdline.spans(entry_cmdline)]
    return " ".join(word for word in words if not word.startswith(_PER_ENTRY)) + "\n"


def select(draft: Draft, name: str, default_cmdline: str) -> None:
    """`default_cmdline` is the default entry's before our edit, from which a missing file is made."""
    text = text_for_future_kernels(draft)
    if text is None:
        text = made_from(default_cmdline)
    elif cmdline.selects(find_sites(text)[0].cmdline, name):
        return
    draft.write(PATH, sites.select(PATH, text, find_sites, name))


def is_stale(root: Root) -> bool:
    """Red Hat's kernel-install regenerates the menu if the template is older than GRUB's settings."""
    return _lag(root) > _SAME_MOMENT_SECONDS


def restore_staleness(root: Root, stale: bool) -> None:
    """Our edit must neither set off that regeneration nor call off one that is due."""
    if root.exists(PATH) and root.exists(grub_settings.MAIN) and (not is_stale(root) if stale else _lag(root) > 0):
        settings = os.stat(root.outside(grub_settings.MAIN)).st_mtime_ns
        moment = settings - stale * 2 * _SAME_MOMENT_SECONDS * 10**9
        os.utime(root.outside(PATH), ns=(moment, moment))


def _lag(root: Root) -> float:
    if not root.exists(PATH) or not root.exists(grub_settings.MAIN):
        return 0
    return (os.stat(root.outside(grub_settings.MAIN)).st_mtime_ns - os.stat(root.outside(PATH)).st_mtime_ns) / 1e9
