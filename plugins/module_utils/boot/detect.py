"""Finds the loader that really boots a root, and recognises set-ups whose command line is not ours to edit."""

from __future__ import annotations

import re

from ..errors import FleetclockError
from .files.plan import Draft
from .files.root import Root
from .loaders.base import USE_UNIT, Loader, boot_partitions, efi_variable, not_editable
from .loaders.generator import Generator
from .loaders.known import LOADERS

_OSTREE = "this is an ostree system, which writes its boot entries anew for each deployment"
_PROXMOX = "proxmox-boot-tool boots this system from partitions that are not mounted"
_MANAGED_ELSEWHERE = {
    "/ostree/deploy": _OSTREE,
    "/sysroot/ostree/deploy": _OSTREE,
    "/etc/kernel/proxmox-boot-uuids": _PROXMOX,
    "/etc/kernel/pve-efiboot-uuids": _PROXMOX,
    "/etc/NIXOS": "NixOS builds its boot entries from its own configuration",
    "/etc/kernelstub/configuration": "kernelstub writes the boot entries from its own configuration",
}
_OTHER_LOADERS = (
    "/boot/extlinux/extlinux.conf",
    "/boot/extlinux.conf",
    "/boot/syslinux/syslinux.cfg",
    "/boot/refind_linux.conf",
    "/boot/firmware/cmdline.txt",
    "/etc/zipl.conf",
)


def every_loader(draft: Draft) -> list[Loader]:
    """Installed or not."""
    return [kind(draft) for kind in LOADERS]


def generators(draft: Draft) -> list[Generator]:
    return [kind.generator(draft) for kind in LOADERS]


def marked_names(draft: Draft) -> list[str]:
    return [name for generator in generators(draft) for name in generator.marked_names()]


def installed(draft: Draft) -> list[Loader]:
    return [loader for loader in every_loader(draft) if loader.location()]


def booting_loader(draft: Draft, force: bool = False) -> Loader:
    """`force` settles a doubt about the only loader there is. It never picks one of two."""
    root = draft.root
    _refuse_if_not_ours(root)
    check_boot_is_mounted(root)
    found = installed(draft)
    if not found:
        raise _no_loader(root)
    for folder in ("/boot/efi", "/efi"):
        if _in_fstab(root, folder) and not root.names(folder):
            draft.note(f"{folder} is not mounted. If it holds a menu of its own, mount it and run again.")
    doubts = [_doubt(root, loader) for loader in found]
    likely = [loader for loader, doubt in zip(found, doubts) if not doubt]
    if len(likely) == 1:
        return likely[0]
    if len(found) > 1:
        places = " and ".join(f"{loader.name} ({loader.location()})" for loader in found)
        raise FleetclockError(f"Cannot tell which of {places} boots this system. Remove the unused one. Or: {USE_UNIT}")
    for other in (loader for loader in every_loader(draft) if loader.announced()):
        raise not_editable(
            f"{other.name} boots this system, not {found[0].location()}, and its partition is not mounted."
        )
    if not force:
        raise not_editable(
            f"{found[0].location()} may not be what boots this system: {doubts[0]}. If it is, set clocksource_force."
        )
    draft.note(f"Editing {found[0].location()} as forced, although {doubts[0]}.")
    return found[0]


def check_boot_is_mounted(root: Root) -> None:
    """Old files may lie under the mount point, and nothing boots from them."""
    # Looking inside sets off an automount.
    root.exists("/boot/grub")
    mounts = root.mounts()
    if mounts and _in_fstab(root, "/boot") and all(mount.point != "/boot" for mount in mounts):
        raise FleetclockError("/etc/fstab lists /boot, but it is not mounted. Mount it, and run again.")


def _in_fstab(root: Root, folder: str) -> bool:
    return bool(re.search(rf"(?m)^[ \t]*[^#\s]+[ \t]+{folder}/?[ \t]", root.read("/etc/fstab") or ""))


def _refuse_if_not_ours(root: Root) -> None:
    for path, cause in _MANAGED_ELSEWHERE.items():
        if root.exists(path) and (cause != _PROXMOX or (root.read(path) or "").strip()):
            raise not_editable(f"{path} shows that {cause}.")
    if root.running_value("ostree"):
        raise not_editable(f"/proc/cmdline shows that {_OSTREE}.")
    if efi_variable(root, "StubInfo"):
        raise not_editable("The StubInfo EFI variable shows a unified kernel image, whose command line is built in.")
    if re.search(r"(?m)^\s*layout\s*=\s*[\"']?uki", root.read("/etc/kernel/install.conf") or ""):
        raise not_editable("/etc/kernel/install.conf makes unified kernel images, whose command line is built in.")


def _doubt(root: Root, loader: Loader) -> str | None:
    if root.live:
        doubt = loader.doubt()
        if doubt or loader.passes_initrd or root.running_value("initrd") is None:
            return doubt
    others = (path for path in _OTHER_LOADERS if root.exists(path) and path != loader.location())
    return next((f"{path} belongs to another boot loader" for path in others), None)


def _no_loader(root: Root) -> FleetclockError:
    for folder in (f"{partition}/EFI/Linux" for partition in boot_partitions(root)):
        if root.names(folder):
            return not_editable(f"{folder} holds unified kernel images, whose command line is built in.")
    for path in filter(root.exists, _OTHER_LOADERS):
        return not_editable(f"{path} belongs to a boot loader that fleetclock does not edit.")
    leftover = " Nothing boots from the settings in /etc/default/grub." if root.exists("/etc/default/grub") else ""
    return not_editable(
        "No boot loader was found: there is no menu in /boot/grub/grub.cfg, /boot/grub2/grub.cfg or on the EFI "
        f"partition, and no systemd-boot entry.{leftover} If /boot or the EFI partition is not mounted, mount it. "
        "Otherwise this is a direct kernel boot, by a hypervisor or the firmware."
    )
