"""Proxmox with proxmox-boot-tool. We edit the settings, and the tool writes the entries for GRUB or systemd-boot."""

from __future__ import annotations

import os
import posixpath
import re
import tempfile
from functools import partial
from pathlib import Path

from ...errors import FleetclockError
from ...kernel import cmdline
from ...kernel.masking import shown_name
from ...system.process import run_program
from ...system.program_output import masked_failure
from ..files import journal, sites, template
from ..files.journal import Journal
from ..files.plan import Draft, Refresh
from ..files.root import Root
from ..files.template import Origin
from ..refusal import Refusal
from .base import BootFile, Loader
from .grub import settings
from .grub.script import as_kernel_gets

# Ours, and what the loader puts in front.
_NOT_COMPARED = ("clocksource=", "BOOT_IMAGE=", "initrd=")
_ADDED_BY_GRUB = re.compile(r"root=.*|rootflags=.*|ro|rw")
PROGRAM = "/usr/sbin/proxmox-boot-tool"
PARTITIONS = "/etc/kernel/proxmox-boot-uuids"

_SECONDS = 900
# The tool overwrites every kernel and initrd in place, on FAT, and a power cut meanwhile would leave none to boot.
# With this first on its PATH, it leaves alone those that are already right.
_CAREFUL_CP = """#!/bin/sh
if [ $# = 3 ] && cmp -s "$2" "$3/${2##*/}"; then exit 0; fi
exec /bin/cp "$@"
"""


class Proxmox(Loader):
    name = "proxmox-boot-tool"
    is_tool = True

    def location(self) -> str | None:
        is_there = self.root.live and _devices(self.root) and self.root.exists(PROGRAM)
        return PARTITIONS if is_there else None

    def doubt(self) -> str | None:
        image, initrd = (self.root.running_value(key) or "" for key in ("BOOT_IMAGE", "initrd"))
        if re.match(r"(\(.*\))?/vmlinuz-", image) or initrd.lower().startswith("\\efi\\proxmox\\"):
            return None
        return "/proc/cmdline names no kernel or initrd of its partitions"

    def files(self) -> list[BootFile]:
        return [BootFile(template.PATH, _first_line)]

    def takes_template(self) -> bool:
        return False

    def future_cmdline(self) -> str:
        return self._line(self.draft)

    def origins(self) -> list[Origin]:
        return []

    def next_cmdline(self, one_shot: bool = True) -> str:
        """The partitions are not read. The settings count where this boot, or a refresh of ours, bears them out."""
        line = self._line(self.draft)
        name = cmdline.clocksource(line)
        if name != self._running_choice() and not _has_refreshed(journal.load(self.root), name):
            raise FleetclockError(
                "The settings of proxmox-boot-tool choose another clocksource than this boot's, and may not have "
                "reached its partitions. Run `proxmox-boot-tool refresh`; they are known again after a reboot."
            )
        return line

    def select(self, name: str) -> None:
        devices = _devices(self.root)
        if not any(map(self.root.exists, devices)):
            raise Refusal(f"None of the partitions in {PARTITIONS} is there. Check `proxmox-boot-tool status`.")
        for device in (device for device in devices if not self.root.exists(device)):
            self.draft.note(f"{device} is in {PARTITIONS}, but is not there. It would boot without the argument.")
        text = self.draft.read(template.PATH)
        if (text is not None or not self._by_grub()) and "root=" not in _first_line(text or "")[0].cmdline:
            raise Refusal(f"proxmox-boot-tool needs the whole command line, with root=, as line 1 of {template.PATH}.")
        # Both, since turning on Secure Boot moves a host from systemd-boot to GRUB.
        if text is not None:
            self.draft.write(template.PATH, sites.select(template.PATH, text, _first_line, name))
        if self._by_grub() or self.root.exists(settings.MAIN):
            settings.select(self.draft, name)

    def refresh(self, found: Draft, known: Journal, names: list[str]) -> Refresh | None:
        is_edited = cmdline.words(self._line(found)) != cmdline.words(self._line(self.draft))
        was_cut_off = bool(known.names) and not known.complete
        # Someone may have edited the settings and forgotten the tool.
        is_unproved = any(name != self._running_choice() and not _has_refreshed(known, name) for name in names)
        if is_edited or was_cut_off or is_unproved:
            return Refresh(partial(_refresh_partitions, self.root), self._untried())
        return None

    def _untried(self) -> str | None:
        line = self._line(self.draft)
        wanted, running = (
            {word for word in cmdline.words(text) if not word.startswith(_NOT_COMPARED)}
            for text in ((as_kernel_gets(line) or line) if self._by_grub() else line, self.root.running_cmdline())
        )
        dropped = {word for word in running - wanted if not (self._by_grub() and _ADDED_BY_GRUB.fullmatch(word))}
        keys = sorted({shown_name(word) for word in (wanted - running) | dropped})
        if not keys:
            return None
        return (
            f"{settings.MAIN if self._by_grub() else template.PATH} differs from the running command line in "
            f"{', '.join(keys)}, and `proxmox-boot-tool refresh` puts that into effect too."
        )

    def _by_grub(self) -> bool:
        return self.root.running_value("BOOT_IMAGE") is not None

    def _running_choice(self) -> str | None:
        return cmdline.clocksource(self.root.running_cmdline())

    def _line(self, draft: Draft) -> str:
        if self._by_grub():
            return settings.future_cmdline(draft)
        text = draft.read(template.PATH)
        return self.root.running_cmdline() if text is None else _first_line(text)[0].cmdline


def _has_refreshed(known: Journal | None, name: str | None) -> bool:
    return known is not None and known.complete and known.names == [name]


def _first_line(text: str) -> list[sites.Site]:
    """The tool reads no other."""
    return [sites.plain_site("cmdline", text, 0, len(text.partition("\n")[0].rstrip()))]


def _devices(root: Root) -> list[str]:
    """The device of each partition. That of a disk which was replaced may be long gone."""
    return [f"/dev/disk/by-uuid/{name}" for name in (root.read(PARTITIONS) or "").split()]


def _refresh_partitions(root: Root) -> None:
    advice = "Check `proxmox-boot-tool status`, then run tune to finish the edit or revert to undo it."
    try:
        said = _run(root)
    except FleetclockError as error:
        raise FleetclockError(f"{masked_failure(error)}. {advice}") from error
    # It ends well even where it has passed over a partition.
    for device in filter(root.exists, _devices(root)):
        if f"configuring kernels on {device}\n" not in said:
            reasons = [line.strip() for line in said.splitlines() if device in line]
            raise FleetclockError(f"proxmox-boot-tool did not update {device}: {' '.join(reasons) or '?'}. {advice}")


def _run(root: Root) -> str:
    with tempfile.TemporaryDirectory(dir=root.outside(posixpath.dirname(journal.PATH))) as folder:
        Path(folder, "cp").write_text(_CAREFUL_CP, encoding="ascii")
        os.chmod(Path(folder, "cp"), 0o700)
        return run_program(
            ["/bin/sh", "-c", 'exec "$0" refresh 2>&1', root.outside(PROGRAM)],
            seconds=_SECONDS,
            name="proxmox-boot-tool",
            env={"PATH": f"{folder}:/usr/sbin:/usr/bin:/sbin:/bin", "TMPDIR": None},
        )
