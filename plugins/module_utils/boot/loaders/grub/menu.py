"""One grub.cfg: which of its entries are this system's, and which one boots."""

from __future__ import annotations

import posixpath
import re
from typing import Union

from ....kernel import cmdline
from ...files import bls
from ...files.plan import Draft
from ...files.sites import Site, plain_site
from . import grubenv
from .script import Block, KernelLine, kernel_lines, parse, unquote

Item = Union[Block, bls.BlsEntry]

ENTRIES = "/boot/loader/entries"
_GENERATED = re.compile(r"\d+_linux(_xen|_zfs|_tboot|_proxy)?")
_FOREIGN = re.compile(r"os-prober|osprober|memtest", re.IGNORECASE)
# Red Hat's menus fall back on these when grubenv has no kernelopts.
_FALLBACKS = ("kernelopts", "default_kernelopts")


class GrubMenu:
    def __init__(self, draft: Draft, path: str) -> None:
        self.draft = draft
        self.path = path
        self.text = draft.read(path) or ""
        self.script = parse(path, self.text)
        # Hand-written entries, which stock menus include at their end.
        self.custom_path = posixpath.join(posixpath.dirname(path), "custom.cfg")
        self.environment_path = environment_path(draft, path)
        self.environment = grubenv.variables(draft.read(self.environment_path))
        self.variables = self._variables()
        self.uses_bls = any(command.name == "blscfg" for block in self.script.walk() for command in block.commands)
        generated = [
            line
            for block in self.script.walk()
            if _GENERATED.fullmatch(block.section)
            for line in kernel_lines(self.text, block, self.variables)
        ]
        known = [line.site.cmdline for line in generated] + [entry.cmdline(self.variables) for entry in self.own_bls()]
        self._roots = {cmdline.value(line, "root") for line in known}
        self._kernels = {posixpath.basename(line.kernel) for line in generated}

    def own_bls(self) -> list[bls.BlsEntry]:
        return bls.of_this_system(self.draft, self._bls(), self.variables)

    def own_lines(self, text: str, block: Block) -> list[KernelLine]:
        lines = kernel_lines(text, block, self.variables)
        lines = [line for line in lines if not _FOREIGN.search(f"{block.section} {block.identifier} {line.kernel}")]
        if _GENERATED.fullmatch(block.section):
            return lines
        if any(command.name == "loopback" for command in block.commands):
            return []
        # A hand-written entry is ours if it shares a root or a kernel with a generated one, or if there are none.
        return [
            line
            for line in lines
            if not self._roots
            or cmdline.value(line.site.cmdline, "root") in self._roots
            or posixpath.basename(line.kernel) in self._kernels
        ]

    def kernel_names(self) -> set[str]:
        """The file name of each kernel that an entry of this system loads, as it is written."""
        paths = [line.kernel for block in self.script.walk() for line in self.own_lines(self.text, block)]
        paths += [entry.value("linux") for entry in self.own_bls()]
        return {posixpath.basename(path).strip("\"'") for path in paths}

    def find_sites(self, path: str, text: str) -> list[Site]:
        """In this menu, or in a file of custom entries that goes with it."""
        script = parse(path, text)
        found = [line.site for block in script.walk() for line in self.own_lines(text, block)]
        for name, value in filter(None, (command.assignment() for command in script.commands)):
            if name in _FALLBACKS and re.fullmatch(r'"[^"]*root=[^"]*"', value.source):
                found.append(plain_site(name, text, value.start + 1, value.end - 1, self.variables))
        return found

    def default(self, one_shot: bool = False) -> Item | None:
        """The entry that boots if nobody touches the keyboard."""
        wanted = (self.environment.get("next_entry") if one_shot else None) or self.variables.get("default", "")
        items = self._items(self.script)
        for step in re.split(r"(?<!>)>(?!>)", wanted):
            item = _find(items, step.replace(">>", ">"))
            if not isinstance(item, Block) or item.kind != "submenu":
                return item
            items = self._items(item)
        return _find(items, "")

    def cmdline_of(self, item: Item | None) -> str | None:
        """None for an entry that does not boot this system's Linux."""
        if isinstance(item, bls.BlsEntry):
            return item.cmdline(self.variables, first_only=True) if item in self.own_bls() else None
        lines = self.own_lines(self.text, item) if item else []
        # Of Ubuntu's two lines, the last is for a boot that follows a good one.
        return lines[-1].site.cmdline if lines else None

    def _bls(self) -> list[bls.BlsEntry]:
        found = bls.entries(self.draft, ENTRIES) if self.uses_bls else []
        return sorted(found, key=lambda entry: bls.version_key(entry.identifier), reverse=True)

    def _items(self, block: Block) -> list[Item]:
        placed: list[tuple[int, Item]] = [
            (child.body_start, child) for child in block.children if child.kind in ("menuentry", "submenu")
        ]
        for command in [command for command in block.commands if command.name == "blscfg"][:1]:
            placed.extend((command.words[0].start, entry) for entry in self._bls())
        return [item for _place, item in sorted(placed, key=lambda pair: pair[0])]

    def _variables(self) -> dict[str, str]:
        """Conditions are not evaluated: a conditional assignment counts only as a fallback."""
        found = dict(self.environment)
        for command in self.script.commands:
            name, value = command.assignment() or ("", None)
            if value and "next_entry" not in value.source and not (command.conditional and name in found):
                found[name] = unquote(value.source, found)
        return found


def environment_path(draft: Draft, menu_path: str) -> str:
    beside = posixpath.join(posixpath.dirname(menu_path), "grubenv")
    candidates = (beside, "/boot/grub2/grubenv", "/boot/grub/grubenv")
    return next((path for path in candidates if draft.root.exists(path) or draft.root.link_target(path)), beside)


def _find(items: list[Item], wanted: str) -> Item | None:
    if re.fullmatch(r"[0-9]{1,9}", wanted) and int(wanted) < len(items):
        return items[int(wanted)]
    for item in items:
        title = item.title if isinstance(item, Block) else item.value("title")
        if wanted and wanted in (title, item.identifier):
            return item
    return items[0] if items else None
