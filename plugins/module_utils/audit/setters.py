"""Finds what else writes the clocksource at boot. No file's text is returned: scripts hold secrets."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Iterator

from ..boot import unit
from ..boot.files.root import Root
from ..errors import FleetclockError
from ..kernel.sources import KNOWN_SOURCES
from ..records.audit import Setter

MAX_FILE_BYTES = 1024 * 1024
MAX_SETTERS = 20
_FILES = ("/etc/rc.local", "/etc/rc.d/rc.local", "/etc/rc.d/boot.local", "/etc/sysfs.conf", "/etc/crontab")
_FOLDERS = (
    "/etc/sysfs.d",
    "/etc/tmpfiles.d",
    "/etc/udev/rules.d",
    "/etc/init.d",
    "/etc/local.d",
    "/etc/cron.d",
    "/var/spool/cron",
    "/var/spool/cron/crontabs",
    "/var/lib/cloud/scripts/per-boot",
    "/etc/cloud/cloud.cfg.d",
)
_UNITS = "/etc/systemd/system"
_PROFILES = ("/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles", "/usr/lib/tuned")

_FILE_NAME = r"""[^\s|;&<>]{0,200}current_clocksource"""
_WRITES = re.compile(
    rf"""(?:>|\btee\s+(?:-\S+\s+)*|^w\+?!?\s+)\s*{_FILE_NAME}|current_clocksource["'}}]?\s*=(?!=)(?!["']?(?:\$\(|`))"""
)
_KEEPS_PATH = re.compile(rf"(\w+)={_FILE_NAME}")
_TUNED_ARGUMENT = re.compile(r"^cmdline\w*\s*=.*\bclocksource=")
_SCRIPT = re.compile(r"""(?<![\w$}.])/[\w./@+-]+""")
_MAX_LINE = 2000


def find_setters(root: Root, unreadable: list[str]) -> list[Setter]:
    scan = _Scan(root, unreadable)
    found = [setter for path in scan.candidates() for setter in scan.setters_in(path)]
    return found[:MAX_SETTERS]


class _Scan:
    def __init__(self, root: Root, unreadable: list[str]) -> None:
        self._root, self._unreadable = root, unreadable
        self._seen = {unit.PATH, unit.RULE}

    def candidates(self) -> Iterator[str]:
        for path in _FILES:
            yield path
            yield from self._scripts_run_by(path, "")
        for folder in _FOLDERS:
            yield from self._files_in(folder)
        for service in self._enabled_services():
            for path in (service, *self._files_in(f"{_UNITS}/{service.rpartition('/')[2]}.d")):
                yield path
                yield from self._scripts_run_by(path, "ExecStart")
        yield from self._tuned_files(
            " ".join(line for _number, line in self._lines("/etc/tuned/active_profile")), set()
        )

    def setters_in(self, path: str) -> Iterator[Setter]:
        try:
            real = self._root.resolve(path)
        except FleetclockError:
            return
        if real in self._seen:
            return
        self._seen.add(real)
        lines = self._lines(real, holding="clocksource")
        variables = [name for _number, line in lines for name in _KEEPS_PATH.findall(line)]
        for number, line in lines:
            by_variable = any(re.search(rf"""(?:>|\btee\s)\s*"?\$\{{?{name}\b""", line) for name in variables)
            if by_variable or _WRITES.search(line) or _TUNED_ARGUMENT.search(line):
                named = set(re.findall(r"[\w-]+", line)).intersection(KNOWN_SOURCES)
                yield {"path": _text(real), "line": number, "clocksource": named.pop() if len(named) == 1 else None}

    def _enabled_services(self) -> Iterator[str]:
        for folder in self._files_in(_UNITS):
            if folder.endswith((".wants", ".requires")):
                yield from (path for path in self._files_in(folder) if path.endswith(".service"))

    def _scripts_run_by(self, path: str, key: str) -> list[str]:
        named = (name for _number, line in self._lines(path) if line.startswith(key) for name in _SCRIPT.findall(line))
        return [name for name in named if not name.startswith(("/proc/", "/sys/", "/dev/")) and self._is_script(name)]

    def _is_script(self, path: str) -> bool:
        with suppress(OSError, FleetclockError):
            if self._root.is_file(path):
                with open(self._root.outside(path), "rb") as file:
                    return path.endswith(".sh") or file.read(2) == b"#!"
        return False

    def _tuned_files(self, profiles: str, seen: set[str]) -> Iterator[str]:
        for name in re.findall(r"[\w.-]+", profiles):
            folder = next((f"{top}/{name}" for top in _PROFILES if self._lines(f"{top}/{name}/tuned.conf")), None)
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

    def _lines(self, path: str, holding: str = "") -> list[tuple[int, str]]:
        """Numbered, without comments, and with continued lines joined."""
        try:
            text = self._root.read(path, MAX_FILE_BYTES) or ""
        except FleetclockError as error:
            self._note(path, error)
            return []
        if holding not in text:
            return []
        lines: list[tuple[int, str]] = []
        for number, line in enumerate(text.lstrip("\ufeff").split("\n"), 1):
            line = re.split(r"(?:^|\s)#|^;", line.strip()[:_MAX_LINE], maxsplit=1)[0]
            if lines and lines[-1][1].endswith("\\") and len(lines[-1][1]) < _MAX_LINE:
                lines[-1] = (lines[-1][0], f"{lines[-1][1][:-1]} {line}")
            elif line:
                lines.append((number, line))
        return lines

    def _note(self, path: str, error: FleetclockError) -> None:
        if isinstance(error.__cause__, PermissionError) and _text(path) not in self._unreadable:
            self._unreadable.append(_text(path))


def _text(path: str) -> str:
    return path.encode("utf-8", "replace").decode()
