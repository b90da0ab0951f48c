"""Finds what else writes the clocksource at boot. No file's text is returned: scripts hold secrets."""

from __future__ import annotations

import re
from typing import Iterator, NamedTuple, Tuple

from ..boot import unit
from ..boot.files.root import Root
from ..errors import FleetclockError
from ..kernel.sources import KNOWN_SOURCES
from ..records.audit import Setter

# Where something that sets the source may be. The scripts that FILES name are searched too.
FILES = ("/etc/rc.local", "/etc/rc.d/rc.local", "/etc/rc.d/boot.local", "/etc/sysfs.conf", "/etc/crontab")
FOLDERS = (
    "/etc/sysfs.d",
    "/etc/tmpfiles.d",
    "/usr/lib/tmpfiles.d",
    "/etc/udev/rules.d",
    "/etc/init.d",
    "/etc/local.d",
    "/etc/cron.d",
    "/etc/cron.hourly",
    "/etc/cron.daily",
    "/var/spool/cron",
    "/var/spool/cron/crontabs",
    "/var/lib/cloud/scripts/per-boot",
    "/etc/cloud/cloud.cfg.d",
)
UNITS, VENDOR_UNITS = "/etc/systemd/system", "/usr/lib/systemd/system"
PROFILES = ("/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles", "/usr/lib/tuned")

MAX_FILE_BYTES = 1024 * 1024
MAX_SETTERS = 20
_SCRIPT = re.compile(r"""(?<![\w$}.])/[\w./@+-]+""")

Line = Tuple[int, str]

_FILE_NAME = r"""[^\s|;&<>]{0,200}current_clocksource"""
_INTO = r"""(?:>\|?|\b(?:tee|sponge)\s+(?:-\S+\s+)*|\bof=|\bcp\s+(?:\S+\s+)+?)\s*"""
_WRITES = re.compile(
    rf"""(?:{_INTO}|^w\+?!?\s+){_FILE_NAME}|current_clocksource["'}}]?\s*=(?!=)(?!["']?(?:\$\(|`))"""
    r"""|current_clocksource["'](?:\s*,\s*["'][wa]|\)\.write)"""
)
# What a unit's program prints goes to the file, so its name is on another line.
_UNIT_OUTPUT = re.compile(rf"StandardOutput\s*=\s*(?:file|append|truncate):{_FILE_NAME}")
_UNIT_INPUT = ("ExecStart", "StandardInputText")
_KEEPS_PATH = re.compile(rf"(\w+)={_FILE_NAME}")
_TUNED_ARGUMENT = re.compile(r"^cmdline\w*\s*=.*\bclocksource=")

_UNIT_CONDITION = re.compile(r"(?:Condition|Assert)(?!Path\w+=!?/sys/devices/system/clocksource)\w+\s*=.|ExecCondition")
_OPENS = re.compile(r"(?:^|[;&|('\"]\s*|\b(?:then|else|do)\s+)(?:if|case)\s")
_CLOSES = re.compile(r"(?:^|;\s*)(?:fi|esac)\b")
_GUARD = re.compile(r"(?:\[\[?|\btest|\bgrep|systemd-detect-virt)\s?[^;]*(?:&&|\|\|)")
_EXITS = re.compile(r"\b(?:exit|return)\b")
_MAX_LINE = 2000


def find_setters(root: Root, unreadable: list[str]) -> list[Setter]:
    scan = _Scan(root, unreadable)
    found = [setter for path, conditional in scan.candidates() for setter in scan.setters_in(path, conditional)]
    return found[:MAX_SETTERS]


class _Scan:
    def __init__(self, root: Root, unreadable: list[str]) -> None:
        self._root, self._unreadable = root, unreadable
        self._seen = {unit.PATH, unit.RULE}

    def candidates(self) -> Iterator[tuple[str, bool]]:
        """Yields each file to search, and whether what starts it has conditions."""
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
            if conditional or write.conditional:
                setter["conditional"] = True
            yield setter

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


class Write(NamedTuple):
    line: int
    clocksource: str | None
    conditional: bool


def lines_of(text: str) -> list[Line]:
    """Splits a file into numbered lines, without comments, and with continued lines joined."""
    lines: list[Line] = []
    for number, line in enumerate(text.lstrip("\ufeff").split("\n"), 1):
        line = line.strip()[:_MAX_LINE]
        if "#" in line or line.startswith(";"):
            line = re.split(r"(?:^|\s)#|^;", line, maxsplit=1)[0]
        if lines and lines[-1][1].endswith("\\") and len(lines[-1][1]) < _MAX_LINE:
            lines[-1] = (lines[-1][0], f"{lines[-1][1][:-1]} {line}")
        elif line:
            lines.append((number, line))
    return lines


def has_conditions(unit: list[Line]) -> bool:
    return any(_UNIT_CONDITION.match(line) for _number, line in unit)


def writes_in(lines: list[Line]) -> Iterator[Write]:
    variables = [name for _number, line in lines for name in _KEEPS_PATH.findall(line)]
    by_variable = [re.compile(rf"""{_INTO}"?\$\{{?{name}\b""") for name in set(variables)]
    depth, may_have_exited = 0, has_conditions(lines)
    for number, line in lines:
        found = next(filter(None, (each.search(line) for each in (_UNIT_OUTPUT, _WRITES, *by_variable))), None)
        before = line[: found.start()] if found else line
        guarded = bool(depth or _OPENS.search(before) or _GUARD.search(before))
        if found or _TUNED_ARGUMENT.search(line):
            said = line
            if found and found.re is _UNIT_OUTPUT:
                said = " ".join(text for _number, text in lines if text.startswith(_UNIT_INPUT))
            yield Write(number, _source_in(said), guarded or may_have_exited)
        if guarded and _EXITS.search(line):
            may_have_exited = True
        depth = max(0, depth + len(_OPENS.findall(line)) - len(_CLOSES.findall(line)))


def _source_in(text: str) -> str | None:
    """The one source that a line names. One that is printed counts before one that is only tested for."""
    for part in (" ".join(re.findall(r"\b(?:echo|printf)\s[^;|&>]*", text)), text):
        named = set(re.findall(r"[\w-]+", part)).intersection(KNOWN_SOURCES)
        if named:
            return named.pop() if len(named) == 1 else None
    return None
