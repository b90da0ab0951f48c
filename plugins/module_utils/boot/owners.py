"""Systems and tools that write the boot files from settings of their own, and what to put into those instead."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from ..kernel import cmdline
from .files.efi import efi_variable
from .files.plan import FileEdit
from .files.root import Root
from .refusal import Refusal


class Owner(NamedTuple):
    cause: str
    # NAME stands for the source.
    recipe: str
    # Files that show it, and values of ID in os-release.
    signs: tuple[str, ...] = ()
    systems: tuple[str, ...] = ()
    # Whether a file that we put into /etc would be lost, or land in its store.
    owns_etc: bool = False
    # The loader that drives it on a running host.
    loader: str = ""


_PROXMOX = Owner(
    "proxmox-boot-tool boots this system from partitions that are not mounted",
    "Add clocksource=NAME to the line in /etc/kernel/cmdline, or under GRUB to GRUB_CMDLINE_LINUX in "
    "/etc/default/grub. Then run:\n  proxmox-boot-tool refresh",
    ("/etc/kernel/proxmox-boot-uuids", "/etc/kernel/pve-efiboot-uuids"),
    loader="proxmox-boot-tool",
)
# Not --append-if-missing: from 2023.4 to 2023.12, that does nothing if the line has clocksource= with another value.
_OSTREE = Owner(
    "this is an ostree system, which writes its boot entries anew for each deployment",
    "Run the first of these that the system has:\n  rpm-ostree kargs --append=clocksource=NAME\n"
    "  ostree admin instutil set-kargs --merge --replace=clocksource=NAME\n"
    'For a bootc image, put this into /usr/lib/bootc/kargs.d/10-clocksource.toml:\n  kargs = ["clocksource=NAME"]',
    ("/ostree/deploy", "/sysroot/ostree/deploy"),
    loader="ostree",
)
UNIFIED_IMAGE_RECIPE = (
    "Add clocksource=NAME to the line in /etc/kernel/cmdline, or to Cmdline= where ukify builds the image. Then build "
    "it again, as with:\n  kernel-install add-all"
)
OWNERS = (
    Owner(
        "NixOS builds its boot entries and units from its own configuration",
        'Add this to configuration.nix, and run nixos-rebuild boot:\n  boot.kernelParams = [ "clocksource=NAME" ];',
        ("/etc/NIXOS",),
        ("nixos",),
        owns_etc=True,
    ),
    Owner(
        "Guix builds its boot entries from its own configuration",
        "Add this to the operating-system, and run guix system reconfigure:\n"
        '  (kernel-arguments (cons "clocksource=NAME" %default-kernel-arguments))',
        systems=("guix",),
        owns_etc=True,
    ),
    Owner(
        "Bottlerocket takes its command line from its own settings",
        "Add this to the user data:\n  [settings.boot]\n  reboot-to-reconcile = true\n"
        '  [settings.boot.kernel-parameters]\n  clocksource = ["NAME"]',
        systems=("bottlerocket",),
        owns_etc=True,
    ),
    Owner(
        "Talos takes its command line from its image",
        "Add this to the image's schematic, and upgrade to that image:\n"
        "  customization:\n    extraKernelArgs:\n      - clocksource=NAME",
        systems=("talos",),
        owns_etc=True,
    ),
    Owner(
        "Flatcar takes its command line from its OEM partition",
        "Add this to the Butane configuration:\n  kernel_arguments:\n    should_exist:\n      - clocksource=NAME\n"
        'On a running host, add this to /oem/grub.cfg:\n  set linux_append="$linux_append clocksource=NAME"',
        systems=("flatcar",),
    ),
    Owner(
        "OpenShift sets the kernel arguments of its nodes",
        "Add this to the spec of a MachineConfig for the node's pool:\n  kernelArguments:\n    - clocksource=NAME",
        ("/etc/machine-config-daemon",),
    ),
    _OSTREE,
    _PROXMOX,
    Owner(
        "kernelstub writes the boot entries from its own configuration",
        "Run:\n  kernelstub --add-options clocksource=NAME",
        ("/etc/kernelstub/configuration",),
    ),
    Owner(
        "sdboot-manage writes the boot entries from its own configuration",
        "Add clocksource=NAME to LINUX_OPTIONS in /etc/sdboot-manage.conf. Then run:\n  sdboot-manage gen",
        ("/etc/sdboot-manage.conf",),
    ),
    Owner(
        "clr-boot-manager writes the boot entries from its own configuration",
        "Put clocksource=NAME into /etc/kernel/cmdline.d/clocksource.conf. Then run:\n  clr-boot-manager update",
        systems=("clear-linux-os", "solus"),
    ),
    Owner(
        "snapd writes the boot settings of Ubuntu Core",
        "If the gadget allows the argument, run:\n  snap set system system.kernel.cmdline-append=clocksource=NAME",
        systems=("ubuntu-core",),
    ),
)

# Where a link from /etc or /boot may lead, and whose the files there are.
_STORES = {
    "/nix/store/": "Nix's store",
    "/gnu/store/": "Guix's store",
    "/ostree/repo/": "ostree's repository",
    "/sysroot/ostree/repo/": "ostree's repository",
    "/snap/": "a snap",
    **dict.fromkeys(("/usr/lib/", "/usr/share/", "/usr/etc/"), "a folder that packages overwrite"),
    "/run/": "a folder that a reboot empties",
}


class Owned(Refusal):
    """The editor adds the recipe, since only it knows the source."""

    def __init__(self, message: str, recipe: str) -> None:
        super().__init__(message)
        self.recipe = recipe

    def recipe_for(self, name: str) -> str:
        return self.recipe.replace("clocksource=NAME", cmdline.argument_for(name)).replace('"NAME"', f'"{name}"')


def refuse_if_owned(root: Root, *, only_etc: bool = False, but: Sequence[str] = ()) -> None:
    system = root.os_release().get("ID")
    for owner in (each for each in OWNERS if (each.owns_etc or not only_etc) and each.loader not in but):
        # proxmox-boot-tool leaves its list behind empty.
        signs = [path for path in owner.signs if root.exists(path) and (owner is not _PROXMOX or _has_text(root, path))]
        signs += ["/etc/os-release"] * (system in owner.systems)
        signs += ["/proc/cmdline"] * (owner is _OSTREE and bool(root.running_value("ostree")))
        if signs:
            raise Owned(f"{signs[0]} shows that {owner.cause}.", owner.recipe)
    if only_etc:
        return
    if efi_variable(root, "StubInfo"):
        raise unified_image("The StubInfo EFI variable shows a unified kernel image, whose command line is built in.")
    if re.search(r"(?m)^\s*layout\s*=\s*[\"']?uki", root.read("/etc/kernel/install.conf") or ""):
        raise unified_image("/etc/kernel/install.conf makes unified kernel images, whose command line is built in.")


def unified_image(message: str) -> Owned:
    return Owned(message, UNIFIED_IMAGE_RECIPE)


def refuse_stores(changes: list[FileEdit]) -> None:
    for path in (change.path for change in changes if change.after is not None):
        for folder, what in _STORES.items():
            if path.startswith(folder):
                raise Refusal(f"A link leads to {path}, in {what}. Make the change in whatever builds that file.")


def _has_text(root: Root, path: str) -> bool:
    return bool((root.read(path) or "").strip())
