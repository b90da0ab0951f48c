"""syslinux.cfg and extlinux.conf, which have one syntax."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ....kernel import cmdline
from ...files import sites
from ...files.sites import Site

_LINE = re.compile(r"(?im)^\ufeff?[ \t]*((?:menu[ \t]+)?[a-z0-9]+)\b[ \t]*([^\r\n]*)")
# Xen's loader takes the hypervisor, the kernel and the initrd, each with its arguments.
_UNDER_XEN = re.compile(r"(?:^|\s)---\s+\S+(.*?)(?=\s+---(?:\s|$)|\s*$)")
_NOT_LINUX = re.compile(r"(?i)memtest|memdisk|\.(c32|com|cbt|0|bs|bss|bin|img)$")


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
