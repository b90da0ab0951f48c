"""syslinux and extlinux, as Alpine and Garden Linux have them. Their menus have one syntax."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass

from ...kernel import cmdline
from ...kernel.masking import masked_argument
from ...records.audit import KERNEL_UPDATE
from ..files import sites
from ..files.sites import Site
from ..files.template import Origin
from ..refusal import Refusal
from .base import BootFile, Loader, boot_partitions
from .generator import CmdlineParts, VariableGenerator

_LINE = re.compile(r"(?im)^\ufeff?[ \t]*((?:menu[ \t]+)?[a-z0-9]+)\b[ \t]*([^\r\n]*)")
# Xen's loader takes the hypervisor, the kernel and the initrd, each with its arguments.
_UNDER_XEN = re.compile(r"(?:^|\s)---\s+\S+(.*?)(?=\s+---(?:\s|$)|\s*$)")
_NOT_LINUX = re.compile(r"(?i)memtest|memdisk|\.(c32|com|cbt|0|bs|bss|bin|img)$")
_FOLDERS = ("", "/syslinux", "/extlinux")
# In the order in which it looks for them.
_MENUS = ("extlinux.conf", "syslinux.cfg")
# U-Boot reads an extlinux.conf too, and has no such file.
_LOADER = "ldlinux.sys"


@dataclass
class Label:
    name: str
    title: str = ""
    kernel: str = ""
    has_initrd: bool = False
    is_default: bool = False
    # Where the text of the APPEND that counts is.
    append: tuple[int, int] | None = None


class SyslinuxMenu:
    def __init__(self, text: str) -> None:
        self.text = text
        self.labels: list[Label] = []
        self.includes: list[str] = []
        self._settings: dict[str, str] = {}
        # What comes before the first label serves those that have no line of their own.
        self._common = label = Label("")
        in_help = False
        for line in _LINE.finditer(text):
            key, value = " ".join(line[1].lower().split()), line[2].strip()
            if in_help or key == "text":
                in_help = key != "endtext"
            elif key == "label":
                label = Label(value)
                self.labels.append(label)
            elif key in ("include", "menu include", "config"):
                self.includes.append(value)
            elif key in ("default", "ui", "ontimeout"):
                self._settings[key] = value
            else:
                _describe(label, key, value, line.start(2))

    def default(self) -> Label | None:
        named = self._settings.get("default", "")
        if "ui" in self._settings or named.lower().endswith(".c32"):
            marked = next((label.name for label in self.labels if label.is_default), None)
            first = self.labels[0].name if self.labels else ""
            by_name = named if any(label.name == named for label in self.labels) else first
            named = self._settings.get("ontimeout") or marked or by_name
        # Words after the label would be arguments that no APPEND shows.
        return next((label for label in self.labels if label.name == named), None)

    def site_of(self, label: Label) -> Site | None:
        """None unless it loads Linux, with a line that we can add to."""
        span = label.append or self._common.append
        if span and label.kernel.lower().endswith("mboot.c32"):
            found = _UNDER_XEN.search(self.text, *span)
            span = found.span(1) if found else None
        elif not label.kernel or _NOT_LINUX.search(label.kernel):
            span = None
        if not span or self.text[span[0] : span[1]] in ("", "-"):
            return None
        site = sites.plain_site(label.name if label.append else "", self.text, *span)
        return site._replace(
            rescue=sites.looks_like_rescue(label.title, site.cmdline) or label.name.lower() == "rescue"
        )

    def own_sites(self) -> list[Site]:
        """Of the labels that have the default one's root."""
        default = self.default()
        usual = default and self.site_of(default)
        found = {site.end: site for site in map(self.site_of, self.labels) if site}
        root = cmdline.value(usual.cmdline, "root") if usual else None
        return [site for site in found.values() if not usual or cmdline.value(site.cmdline, "root") == root]


def _describe(label: Label, key: str, value: str, start: int) -> None:
    if key in ("kernel", "linux", "com32"):
        label.kernel = value.partition(" ")[0]
    elif key == "append":
        label.append = (start, start + len(value))
    elif key == "menu label":
        label.title = value
    label.has_initrd |= key == "initrd"
    label.is_default |= key == "menu default"


def find_sites(text: str) -> list[Site]:
    return SyslinuxMenu(text).own_sites()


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
