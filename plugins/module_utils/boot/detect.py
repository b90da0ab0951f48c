"""Finds the loader that really boots a root, and recognises set-ups whose command line is not ours to edit."""

from __future__ import annotations

import re

from ..errors import FleetclockError
from ..kernel import cmdline
from . import owners
from .files.plan import Draft
from .files.root import Root
from .loaders.base import Loader, boot_partitions
from .loaders.generator import CmdlineParts, Generator
from .loaders.known import LOADERS
from .refusal import Refusal

_OTHER_LOADERS = (
    "/boot/extlinux/extlinux.conf",
    "/boot/extlinux.conf",
    "/boot/syslinux/syslinux.cfg",
    "/boot/efi/syslinux/syslinux.cfg",
    "/efi/syslinux/syslinux.cfg",
    "/boot/refind_linux.conf",
    "/boot/firmware/cmdline.txt",
    "/etc/zipl.conf",
)


def every_loader(draft: Draft) -> list[Loader]:
    """Installed or not."""
    return [kind(draft) for kind in LOADERS]


def generators(draft: Draft) -> list[Generator]:
    return [CmdlineParts(draft), *(kind.generator(draft) for kind in LOADERS)]


def marked_names(draft: Draft) -> list[str]:
    return [name for generator in generators(draft) for name in generator.marked_names()]


def installed(draft: Draft) -> list[Loader]:
    return _tools(draft) or [loader for loader in every_loader(draft) if loader.location()]


def _tools(draft: Draft) -> list[Loader]:
    return [loader for loader in every_loader(draft) if loader.is_tool and loader.location()]


def refuse_if_owned(draft: Draft) -> None:
    """By a tool that we cannot run here."""
    owners.refuse_if_owned(draft.root, but=[tool.name for tool in _tools(draft)])


def booting_loader(draft: Draft, force: bool = False) -> Loader:
    """`force` settles a doubt about the only loader there is. It never picks one of two."""
    root = draft.root
    refuse_if_owned(draft)
    check_boot_is_mounted(root)
    found = installed(draft)
    if not found:
        raise _no_loader(root)
    for folder in ("/boot/efi", "/efi"):
        if _in_fstab(root, folder) and not root.names(folder):
            draft.note(f"{folder} is not mounted. If it holds a menu of its own, mount it and run again.")
    doubts = [_doubt(root, loader, found) for loader in found]
    likely = [loader for loader, doubt in zip(found, doubts) if not doubt]
    # An image may boot by either of two, and select() gives the argument to both.
    if len(likely) == 1 or (likely and not root.live and _boot_one_system(found)):
        return likely[0]
    if len(found) > 1:
        places = " and ".join(f"{loader.name} ({loader.location()})" for loader in found)
        raise Refusal(f"Cannot tell which of {places} boots this system. Remove the unused one.")
    for other in (loader for loader in every_loader(draft) if loader.announced()):
        raise Refusal(f"{other.name} boots this system, not {found[0].location()}, and its partition is not mounted.")
    if not force:
        raise Refusal(f"{found[0].location()} may not be what boots this system: {doubts[0]}.", force_if="it is")
    draft.note(f"Editing {found[0].location()} as forced, although {doubts[0]}.")
    return found[0]


def select(draft: Draft, name: str, force: bool) -> Loader:
    """Gives the argument to the loader that boots, which is returned, and to each other one that boots this system.

    A disk may boot by BIOS on one machine and by UEFI on the next.
    """
    booting = booting_loader(draft, force)
    booting.select(name)
    for other in (loader for loader in installed(draft) if loader.name != booting.name):
        try:
            if _root_of(other) == _root_of(booting):
                # On a copy first, so that a refusal leaves no half of an edit.
                type(other)(draft.copy()).select(name)
                other.select(name)
        except FleetclockError as error:
            if not draft.root.live:
                raise
            draft.note(f"{other.name} did not boot this kernel, and would boot without the argument. {error}")
    known = {file.path for loader in installed(draft) for file in loader.files()}
    for path in (path for path in _OTHER_LOADERS if path not in known and draft.root.exists(path)):
        draft.note(f"{path} belongs to another boot loader, which would boot without the argument.")
    return booting


def _root_of(loader: Loader) -> str | None:
    return cmdline.value(loader.next_cmdline(one_shot=False), "root")


def _boot_one_system(loaders: list[Loader]) -> bool:
    try:
        return len(set(map(_root_of, loaders))) == 1
    except FleetclockError:
        return False


def check_boot_is_mounted(root: Root) -> None:
    """Old files may lie under the mount point, and nothing boots from them."""
    # Looking inside sets off an automount.
    root.exists("/boot/grub")
    mounts = root.mounts()
    if mounts and _in_fstab(root, "/boot") and all(mount.point != "/boot" for mount in mounts):
        raise FleetclockError("/etc/fstab lists /boot, but it is not mounted. Mount it, and run again.")


def _in_fstab(root: Root, folder: str) -> bool:
    return bool(re.search(rf"(?m)^[ \t]*[^#\s]+[ \t]+{folder}/?[ \t]", root.read("/etc/fstab") or ""))


def _doubt(root: Root, loader: Loader, found: list[Loader]) -> str | None:
    if root.live:
        doubt = loader.doubt()
        if doubt or loader.passes_initrd or root.running_value("initrd") is None:
            return doubt
    explained = [each.location() for each in ([loader] if root.live else found)]
    others = (path for path in _OTHER_LOADERS if root.exists(path) and path not in explained)
    return next((f"{path} belongs to another boot loader" for path in others), None)


def _no_loader(root: Root) -> FleetclockError:
    for folder in (f"{partition}/EFI/Linux" for partition in boot_partitions(root)):
        if root.names(folder):
            return owners.unified_image(f"{folder} holds unified kernel images, whose command line is built in.")
    for path in filter(root.exists, _OTHER_LOADERS):
        return Refusal(f"{path} belongs to a boot loader that fleetclock does not edit.")
    leftover = " Nothing boots from the settings in /etc/default/grub." if root.exists("/etc/default/grub") else ""
    return Refusal(
        "No boot loader was found: there is no menu in /boot/grub/grub.cfg, /boot/grub2/grub.cfg or on the EFI "
        f"partition, and no systemd-boot entry, and no syslinux.{leftover} If /boot or the EFI partition is not "
        "mounted, mount it. Otherwise this is a direct kernel boot, by a hypervisor or the firmware."
    )
