"""GRUB's one-shot boot: a copy of the default entry at the end of the menu, named by next_entry in grubenv.

At the end it shifts no entry's number and can never become the default, as a further BLS file could.
"""

from __future__ import annotations

import posixpath
import re

from ....errors import FleetclockError
from ...files import bls, sites
from ...files.plan import Draft
from ..base import TRIAL_KEY
from . import grubenv
from .menu import GrubMenu, environment_path
from .script import Block

_ID = "fleetclock-trial"
_BEGIN = "\n### BEGIN fleetclock trial ###\n"
_END = "### END fleetclock trial ###\n"
_HAD_VARIABLE = "# grubenv had an empty next_entry before.\n"
_BLOCK = re.compile(f"{_BEGIN}.*?{_END}", re.DOTALL)
# GRUB overwrites the block's sectors in place, which it will not do under checksums, compression or a volume layer.
_WRITABLE_FILESYSTEMS = ("ext2", "ext3", "ext4", "xfs", "vfat", "msdos")


def obstacle(menu: GrubMenu) -> str | None:
    root, path = menu.draft.root, menu.environment_path
    if not re.search(r"save_env[^\n]* next_entry", menu.text) or "load_env" not in menu.text:
        return f"{menu.path} does not read and clear next_entry"
    if not grubenv.is_valid(menu.draft.read(path)):
        return f"{path} is missing or is not a GRUB environment block"
    mount = root.mount_of(path)
    if mount is None:
        return f"the file system of {path} is not known"
    if mount.filesystem not in _WRITABLE_FILESYSTEMS:
        return f"{path} is on {mount.filesystem}, where GRUB cannot clear next_entry"
    device = f"/sys/dev/block/{mount.device}"
    if any(root.exists(f"{device}/{layer}") for layer in ("dm", "md", "../md")):
        return f"{path} is on LVM, RAID or an encrypted volume, where GRUB cannot clear next_entry"
    return None


def arm(menu: GrubMenu, name: str) -> None:
    pending = menu.environment.get("next_entry")
    if pending:
        raise FleetclockError(
            f"{menu.environment_path} already names '{pending}' for the next boot. "
            "Reboot into it first, or unset next_entry with grub-editenv."
        )
    default = menu.default()
    if default is None or menu.cmdline_of(default) is None:
        raise FleetclockError(f"The default entry of {menu.path} does not boot this system. Make one of ours default.")
    options, body = _from_block(menu, default) if isinstance(default, Block) else _from_bls(menu, default)
    entry = f"menuentry 'fleetclock: one boot on {name}' {options}--id {_ID} {{{body}}}\n"

    def normal_sites(text: str) -> list[sites.Site]:
        return [site._replace(rescue=False) for site in menu.find_sites(menu.path, text)]

    entry = sites.select(menu.path, entry, normal_sites, name, extra=f"{TRIAL_KEY}={name}")
    remark = _HAD_VARIABLE if pending is not None else ""
    menu.draft.write(menu.path, menu.text + _BEGIN + remark + entry + _END)
    _set(menu.draft, menu.environment_path, "next_entry", _ID)


def disarm(draft: Draft, menu_path: str) -> None:
    text = draft.read(menu_path) or ""
    block = _BLOCK.search(text)
    path = environment_path(draft, menu_path)
    environment = grubenv.variables(draft.read(path))
    if environment.get("next_entry") == _ID or (block and environment.get("next_entry") == ""):
        _set(draft, path, "next_entry", "" if block and _HAD_VARIABLE in block[0] else None)
    # Ubuntu keeps the name here, to retry with an initrd.
    if environment.get("prev_entry") == _ID:
        _set(draft, path, "prev_entry", None)
    if block:
        draft.write(menu_path, _BLOCK.sub("", text))


def _set(draft: Draft, path: str, name: str, value: str | None) -> None:
    draft.write(path, grubenv.with_variable(path, draft.read(path) or "", name, value))


def _from_block(menu: GrubMenu, block: Block) -> tuple[str, str]:
    header = " ".join(word.source for word in block.header)
    access = "".join(f"{option} " for option in re.findall(r"--unrestricted|--users[ =]\S+", header))
    # After a power cycle GRUB must neither remember the trial nor wait at the menu because of it.
    body = re.sub(
        r"(?m)^([ \t]*)(savedefault|recordfail)\b",
        r"\1set boot_once=true",
        menu.text[block.body_start : block.body_end],
    )
    return access, body


def _from_bls(menu: GrubMenu, entry: bls.BlsEntry) -> tuple[str, str]:
    """The commands that blscfg runs for an entry."""
    initrds = " ".join(entry.values("initrd")).split()
    folder = posixpath.dirname([*initrds, entry.value("linux")][0])
    initrds[:0] = [posixpath.join(folder, name) for name in menu.variables.get("early_initrd", "").split()]
    lines = ["load_video", "set gfxpayload=keep", "insmod gzio"]
    lines.append(f"linux ($root){entry.value('linux')} {entry.value('options')}")
    if initrds:
        lines.append("initrd " + " ".join(path if path[0] == "$" else f"($root){path}" for path in initrds))
    if entry.value("devicetree"):
        lines.append(f"devicetree ($root){entry.value('devicetree')}")
    access = "--unrestricted " if "--unrestricted" in entry.values("grub_arg") else ""
    return access, "".join(f"\n\t{line}" for line in lines) + "\n"
