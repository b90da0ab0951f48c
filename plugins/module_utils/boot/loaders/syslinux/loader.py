"""syslinux and extlinux, as Alpine and Garden Linux have them."""

from __future__ import annotations

import posixpath

from ....kernel import cmdline
from ....kernel.masking import masked_argument
from ....records.audit import KERNEL_UPDATE
from ...files import sites
from ...files.template import Origin
from ...refusal import Refusal
from ..base import BootFile, Loader, boot_partitions
from ..template_generator import CmdlineParts
from ..variable_generator import VariableGenerator
from .menu import SyslinuxMenu, find_sites

_FOLDERS = ("", "/syslinux", "/extlinux")
# In the order in which it looks for them.
_MENUS = ("extlinux.conf", "syslinux.cfg")
# U-Boot reads an extlinux.conf too, and has no such file.
_LOADER = "ldlinux.sys"


class UpdateExtlinux(VariableGenerator):
    """Alpine runs it at each kernel update."""

    variable = "default_kernel_opts"
    PATH = "/etc/update-extlinux.conf"

    def files(self) -> list[str]:
        return [self.PATH] if self.draft.root.exists(self.PATH) else []

    def target(self) -> str:
        return self.PATH


class Syslinux(Loader):
    name = "syslinux"
    generator = UpdateExtlinux

    def location(self) -> str | None:
        return next(iter(self._menu_paths()), None)

    def doubt(self) -> str | None:
        if self.root.exists("/sys/firmware/efi"):
            return "this boot was by UEFI, and that loader is for a BIOS"
        menu, image = self._menu(), self.root.running_value("BOOT_IMAGE")
        labels = [label for label in menu.labels if menu.site_of(label)]
        if image is None and not any("mboot" in label.kernel for label in labels):
            return "/proc/cmdline has no BOOT_IMAGE, as after a direct kernel boot, a network boot or kexec"
        if image and all(label.has_initrd for label in labels) and self.root.running_value("initrd") is None:
            return "/proc/cmdline has no initrd, which syslinux would have added"
        running = self.root.running_value("root")
        if running not in {cmdline.value(site.cmdline, "root") for site in menu.own_sites()}:
            return f"no entry has the running kernel's {masked_argument('root', running)}"
        return None

    def files(self) -> list[BootFile]:
        return [BootFile(path, find_sites) for path in self._menu_paths()]

    def without_generator(self) -> list[str]:
        return [] if self._generators() else self._menu_paths()

    def takes_template(self) -> bool:
        return False

    def future_cmdline(self) -> str:
        return "".join(generator.future_cmdline() for generator in self._generators()[:1])

    def origins(self) -> list[Origin]:
        return [Origin(KERNEL_UPDATE, each.files()[0], each.future_cmdline()) for each in self._generators()[:1]]

    def next_cmdline(self, one_shot: bool = True) -> str:
        return self._default_site(self._menu_paths()[0]).cmdline

    def select(self, name: str) -> None:
        for generator in self._generators():
            generator.select(name)
        for path in self._menu_paths():
            self._default_site(path)
            self.draft.write(path, sites.select(path, self.draft.read(path) or "", find_sites, name))

    def _default_site(self, path: str) -> sites.Site:
        menu = SyslinuxMenu(self.draft.read(path) or "")
        if menu.includes:
            raise Refusal(f"{path} takes entries from {menu.includes[0]}, and fleetclock does not follow that.")
        default = menu.default()
        site = default and menu.site_of(default)
        if not site:
            raise Refusal(f"The default entry in {path} is missing, does not load Linux, or has no APPEND line.")
        return site

    def _generators(self) -> list[VariableGenerator]:
        return [each for each in (UpdateExtlinux(self.draft), CmdlineParts(self.draft)) if each.files()]

    def _menu(self) -> SyslinuxMenu:
        return SyslinuxMenu(self.draft.read(self._menu_paths()[0]) or "")

    def _menu_paths(self) -> list[str]:
        folders = [f"{partition}{folder}" for partition in boot_partitions(self.root) for folder in _FOLDERS]
        found: dict[str, str] = {}
        for folder in (folder for folder in folders if self.root.exists(f"{folder}/{_LOADER}")):
            menus = [path for path in (posixpath.join(folder, name) for name in _MENUS) if self.root.is_file(path)]
            for path in menus[:1]:
                found.setdefault(self.root.resolve(path), path)
        return list(found.values())
