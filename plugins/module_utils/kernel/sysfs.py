"""The kernel's clocksource files. The kernel accepts any name, so each write is checked before and read back after."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import FleetclockError
from ..system.machine import LOCAL, Machine
from .sources import BOOT_STAND_IN

FOLDER = "sys/devices/system/clocksource/clocksource0"


class Withdrawn(FleetclockError):
    """The source to go back to is gone until the next boot, so trying again cannot help."""


class Choice(NamedTuple):
    """A source, and whether someone asked for it by name or the kernel picked it by rating."""

    name: str
    pinned: bool


class Seen(NamedTuple):
    current: str | None
    offered: list[str]


class Sysfs:
    def __init__(self, root: Path = Path("/"), machine: Machine = LOCAL) -> None:
        self._machine = machine
        self.current_path = root / FOLDER / "current_clocksource"
        self._available_path = root / FOLDER / "available_clocksource"

    def current(self) -> str:
        return self._read(self.current_path).strip()

    def offered(self) -> list[str]:
        """The sources that the kernel offers, best rating first."""
        return self._read(self._available_path).split()

    def seen(self) -> Seen:
        """Reads both files, as far as it can. A sandbox such as gVisor hides them, and that is no error."""
        current, offered = "", []
        with suppress(FleetclockError):
            current = self.current()
        with suppress(FleetclockError):
            offered = self.offered()
        return Seen(current or None, offered)

    def wait_out_boot(self, seconds: int = 15) -> None:
        for _attempt in range(seconds * 2):
            if BOOT_STAND_IN not in (self.current(), *self.offered()):
                return
            time.sleep(0.5)
            self._machine.forget()

    def select(self, name: str) -> None:
        offered = self.offered()
        if name not in offered:
            raise FleetclockError(f"The kernel no longer offers {name}. It offers: {', '.join(offered)}.")
        self._write(name)
        if self.current() != name:
            raise FleetclockError(
                f"The kernel was asked for {name}, but runs {self.current()}. Its log (dmesg) should say why."
            )

    def restore(self, choice: Choice) -> None:
        if not choice.pinned or choice.name not in self.offered():
            # A lone newline drops our override, and the kernel takes the best that it still has.
            self._write("")
        if choice.name not in self.offered():
            raise Withdrawn(
                f"COULD NOT RESTORE {choice.name}: the kernel has withdrawn it, and the host now runs "
                f"{self.current()}. Only a reboot brings {choice.name} back."
            )
        if choice.pinned or self.current() != choice.name:
            self.select(choice.name)

    def _write(self, name: str) -> None:
        try:
            self.current_path.write_text(name + "\n")
        except OSError as error:
            raise FleetclockError(
                f"Cannot write {self.current_path}: {error.strerror}. This needs root, and /sys mounted read-write."
            ) from error

    def _read(self, path: Path) -> str:
        try:
            return self._machine.read(str(path), 4096).decode("utf-8-sig", "replace")
        except OSError as error:
            raise FleetclockError(
                f"Cannot read {path}: {error.strerror}. Containers and sandboxes hide it; run this on their host."
            ) from error


def is_demoted(name: str, in_use: str | None, listed: list[str]) -> bool:
    """Whether sysfs alone shows that the kernel has given up on a source that it still lists, or still runs on.

    Such a source is rated 0. With a periodic tick it is listed below jiffies, and stays in use if it was asked for by
    name. Otherwise it is hidden, and stays in use if no other source can drive high-resolution timers.
    """
    if name in listed:
        return "jiffies" in listed[: listed.index(name)]
    return name == in_use
