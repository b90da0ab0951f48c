"""Refuses a GRUB script that boots from elsewhere than its own entries.

A second menu is not followed and edited: where GRUB finds it depends on devices and variables that only a boot shows.
"""

from __future__ import annotations

import posixpath
import re
from collections import deque
from typing import Iterator, NamedTuple

from ...files.plan import Draft
from ...refusal import Refusal
from .menu import GrubMenu
from .script import Block, parse, unquote

# Each shows a menu of its own, and comes back only if nothing in that one boots.
_OPEN_A_MENU = ("configfile", "legacy_configfile", "syslinux_configfile", "normal")
# Each adds to the menu that is being read.
_INCLUDE = ("source", ".")
_ADD_ENTRIES = ("legacy_source", "syslinux_source", "extract_entries_source", "extract_entries_configfile")
_LEADING_WORDS = ("if", "elif", "while", "until", "!")
_IN_OWN_FOLDER = re.compile(r"(?:\(\$\{?root\}?\))?\(?\$\{?(?:prefix|config_directory)\}?\)?(/[^$]*)")
_ON_OWN_DISK = re.compile(r"(?:\(\$\{?root\}?\))?(/[^$]*)")
_MAX_FILES = 20


class _Call(NamedTuple):
    name: str
    # Its first operand, without quotes. Variables are not expanded.
    target: str
    start: int
    conditional: bool


def check_menu(menu: GrubMenu) -> None:
    """Refuses a menu whose entries may not be the ones that boot."""
    _check_script(menu, menu.path, set())
    default = menu.default()
    if isinstance(default, Block) and menu.cmdline_of(default) is not None:
        for call in _calls(default, menu.script):
            if call.name in _OPEN_A_MENU:
                raise _refusal(menu.draft, menu.path, call, "hands its default entry over to another menu")


def check_stub(draft: Draft, path: str) -> None:
    """Refuses a script with no entries that leads to a menu of another name than grub.cfg."""
    script = parse(path, draft.read(path) or "")
    calls = [call for call in _calls(script, script) if call.name in (*_OPEN_A_MENU, *_INCLUDE)]
    for call in calls:
        leads_on = call.name in _OPEN_A_MENU or (call is calls[-1] and not call.conditional)
        if leads_on and call.target and not call.target.endswith("grub.cfg"):
            raise _refusal(draft, path, call, "hands over to another menu")


def _check_script(menu: GrubMenu, path: str, seen: set[str]) -> None:
    script = parse(path, menu.draft.read(path) or "")
    for call in _calls(script, script):
        if call.name in _OPEN_A_MENU:
            raise _refusal(menu.draft, path, call, "hands over to another menu")
        if call.name == "boot":
            raise _refusal(menu.draft, path, call, "boots before it shows its entries")
        if call.name in _ADD_ENTRIES:
            raise _refusal(menu.draft, path, call, "takes entries from another file")
        if call.name in _INCLUDE:
            _check_included(menu, path, call, seen)


def _check_included(menu: GrubMenu, path: str, call: _Call, seen: set[str]) -> None:
    draft, places = menu.draft, _places(menu, call.target)
    found = [place for place in places if draft.root.is_file(place)]
    # Stock menus test for optional files, such as user.cfg, before they read them.
    if not places or not (found or call.conditional) or len(seen) > _MAX_FILES:
        raise _refusal(draft, path, call, "reads a file that cannot be found from here")
    for included in found:
        if included not in seen:
            seen.add(included)
            _check_script(menu, included, seen)
        if _has_rival_entries(menu, included, is_first=path == menu.path and _precedes_entries(menu, call)):
            raise _refusal(draft, path, call, "takes entries from another file")


def _has_rival_entries(menu: GrubMenu, path: str, *, is_first: bool) -> bool:
    """Whether an included file has entries that the edit would miss, or that take the place of the default one."""
    text = menu.draft.read(path) or ""
    blocks = list(parse(path, text).walk())
    if is_first and any(block.kind in ("menuentry", "submenu") for block in blocks):
        return True
    if not menu.uses_bls and any(command.name == "blscfg" for block in blocks for command in block.commands):
        return True
    return path != menu.custom_path and any(not site.rescue for site in menu.find_sites(path, text))


def _precedes_entries(menu: GrubMenu, call: _Call) -> bool:
    starts = [block.body_start for block in menu.script.children if block.kind in ("menuentry", "submenu")]
    starts += [command.words[0].start for command in menu.script.commands if command.name == "blscfg"]
    return all(call.start < start for start in starts)


def _places(menu: GrubMenu, target: str) -> list[str]:
    """Where a file that GRUB names may be. None is known for one on another device, or named by another variable."""
    beside = _IN_OWN_FOLDER.fullmatch(target)
    if beside:
        return [posixpath.dirname(menu.path) + beside[1]]
    on_disk = _ON_OWN_DISK.fullmatch(target)
    if on_disk:
        return [partition + on_disk[1] for partition in ("", "/boot", "/boot/efi", "/efi")]
    return []


def _calls(block: Block, script: Block) -> Iterator[_Call]:
    """Yields the commands that running a block may reach, those of the script's functions included."""
    functions = {child.header[-1].source: child for child in script.children if child.kind == "function"}
    waiting = deque(block.commands)
    while waiting:
        command = waiting.popleft()
        words = list(command.words)
        while len(words) > 1 and words[0].source in _LEADING_WORDS:
            del words[0]
        name, operands = unquote(words[0].source, {}), [word.source for word in words[1:]]
        target = re.sub("[\"']", "", operands[0]) if operands else ""
        yield _Call(name, target, words[0].start, command.conditional)
        if name in functions:
            waiting.extend(functions.pop(name).commands)


def _refusal(draft: Draft, path: str, call: _Call, what: str) -> Refusal:
    line = (draft.read(path) or "").count("\n", 0, call.start) + 1
    command = f"{call.name} {call.target[:200]}".strip()
    return Refusal(f"{path} {what} (line {line}: {command}), so the entries that fleetclock edits may never boot.")
