"""Finds what else writes the clocksource at boot. No file's text is returned: scripts hold secrets."""

from __future__ import annotations

import re
from typing import Iterator

from ..boot import unit
from ..boot.files.root import Root
from ..errors import FleetclockError
from ..records.audit import Setter
from .setter_lines import Line, has_conditions, lines_of, writes_in
from .setter_places import FILES, FOLDERS, PROFILES, UNITS, VENDOR_UNITS

MAX_FILE_BYTES = 1024 * 1024
MAX_SETTERS = 20
_SCRIPT = re.compile(r"""(?<![\w$}.])/[\w./@+-]+""")


def find_setters(root: Root, unreadable: list[str]) -> list[Setter]:
    scan = _Scan(root, unreadable)
    found = [setter for path, conditional in scan.candidates() for setter in scan.setters_in(path, conditional)]
    return found[:MAX_SETTERS]


class _Scan:
    def __init__(self, root: Root, unreadable: list[str]) -> None:
        self._root, self._unreadable = root, unreadable
        self._seen = {unit.PATH, unit.RULE}

    def candidates(self) -> Iterator[tuple[str, bool]]:
        """Each file, and whether what starts it has conditions."""
        for path in FILES:
            yield from ((name, False) for name in (path, *self._scripts_in(self._lines(path), "")))
        for folder in FOLDERS:
            yield from ((path, False) for path in self._files_in(folder))
        for service in self._enabled_services(UNITS):
            parts = [service, *self._files_in(f"{UNITS}/{service.rpartition('/')[2]}.d")]
            lines = [line for path in parts for line in self._lines(path)]
            yield from ((path, has_conditions(lines)) for path in (*parts, *self._scripts_in(lines, "Exec")))
        for service in self._enabled_services(VENDOR_UNITS):
            # A distribution has a hundred of these, and few have to do with a clock.
            lines = self._lines(service, holding="clock")
            if lines and f"{UNITS}/{service.rpartition('/')[2]}" not in self._files_in(UNITS):
                yield from ((path, has_conditions(lines)) for path in (service, *self._scripts_in(lines, "Exec")))
        profiles = " ".join(line for _number, line in self._lines("/etc/tuned/active_profile"))
        yield from ((path, False) for path in self._tuned_files(profiles, set()))

    def setters_in(self, path: str, conditional: bool) -> Iterator[Setter]:
        try:
            real = self._root.resolve(path)
        except FleetclockError:
            return
        if real in self._seen:
            return
        self._seen.add(real)
        for write in writes_in(self._lines(real, holding="clocksource")):
            setter: Setter = {"path": _text(real), "line": write.line, "clocksource": write.clocksource}
            yield {**setter, "conditional": True} if conditional or write.conditional else setter

    def _enabled_services(self, units: str) -> Iterator[str]:
        for folder in self._files_in(units):
            if folder.endswith((".wants", ".requires")):
                yield from (path for path in self._files_in(folder) if path.endswith(".service"))

    def _scripts_in(self, lines: list[Line], key: str) -> list[str]:
        named = (name for _number, line in lines if line.startswith(key) for name in _SCRIPT.findall(line))
        return [name for name in named if not name.startswith(("/proc/", "/sys/", "/dev/")) and self._is_script(name)]

    def _is_script(self, path: str) -> bool:
        start = self._root.head(path, 2)
        return start == b"#!" or (bool(start) and path.endswith(".sh"))

    def _tuned_files(self, profiles: str, seen: set[str]) -> Iterator[str]:
        for name in re.findall(r"[\w.-]+", profiles):
            folder = next((f"{top}/{name}" for top in PROFILES if self._lines(f"{top}/{name}/tuned.conf")), None)
            if folder and name not in seen:
                seen.add(name)
                yield from self._files_in(folder)
                for _number, line in self._lines(f"{folder}/tuned.conf"):
                    if re.match(r"include\s*=", line):
                        yield from self._tuned_files(line.partition("=")[2], seen)

    def _files_in(self, folder: str) -> list[str]:
        try:
            names = self._root.names(folder)
        except FleetclockError as error:
            self._note(folder, error)
            return []
        return [f"{folder}/{name}" for name in names if not name.endswith(("~", ".bak", ".dpkg-old", ".rpmsave"))]

    def _lines(self, path: str, holding: str = "") -> list[Line]:
        try:
            return lines_of(self._root.read(path, MAX_FILE_BYTES, holding) or "")
        except FleetclockError as error:
            self._note(path, error)
            return []

    def _note(self, path: str, error: FleetclockError) -> None:
        if isinstance(error.__cause__, PermissionError) and _text(path) not in self._unreadable:
            self._unreadable.append(_text(path))


def _text(path: str) -> str:
    return path.encode("utf-8", "replace").decode()
