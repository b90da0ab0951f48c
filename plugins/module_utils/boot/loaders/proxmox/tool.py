"""Running proxmox-boot-tool, which copies kernels and entries to partitions that are otherwise not mounted."""

from __future__ import annotations

import os
import posixpath
import tempfile
from pathlib import Path

from ....errors import FleetclockError
from ....system.process import run_program
from ....system.program_output import masked_failure
from ...files import journal
from ...files.root import Root

PROGRAM = "/usr/sbin/proxmox-boot-tool"
PARTITIONS = "/etc/kernel/proxmox-boot-uuids"

_SECONDS = 900
# The tool overwrites every kernel and initrd in place, on FAT, and a power cut meanwhile would leave none to boot.
# With this first on its PATH, it leaves alone those that are already right.
_CAREFUL_CP = """#!/bin/sh
if [ $# = 3 ] && cmp -s "$2" "$3/${2##*/}"; then exit 0; fi
exec /bin/cp "$@"
"""


def listed(root: Root) -> list[str]:
    """The device of each partition. That of a disk which was replaced may be long gone."""
    return [f"/dev/disk/by-uuid/{name}" for name in (root.read(PARTITIONS) or "").split()]


def refresh(root: Root) -> None:
    advice = "Check `proxmox-boot-tool status`, then run tune to finish the edit or revert to undo it."
    try:
        said = _run(root)
    except FleetclockError as error:
        raise FleetclockError(f"{masked_failure(error)}. {advice}") from error
    # It ends well even where it has passed over a partition.
    for device in filter(root.exists, listed(root)):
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
