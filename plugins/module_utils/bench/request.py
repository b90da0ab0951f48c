"""What the controller asks of a host, and the steps that a host makes of it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Mapping

from ..errors import FleetclockError
from ..system.process import ProgramFailed
from .jvms import ALL, MOST_JVMS

# Far above each profile's budget, to leave room for emulation and for hosts under load.
PROGRAM_SECONDS = {"smoke": 60, "default": 120, "full": 600}
LANGUAGES = ("c", "java")

# The role's variables, without their prefix. The action and the module both take exactly these.
OPTIONS: dict[str, dict[str, Any]] = {
    "profile": {"type": "str", "default": "default", "choices": list(PROGRAM_SECONDS)},
    "languages": {"type": "list", "elements": "str", "default": list(LANGUAGES), "choices": list(LANGUAGES)},
    "max_workers": {"type": "int", "default": 0},
    "jvms": {"type": "list", "elements": "str", "default": []},
    "jvm_flags": {"type": "list", "elements": "str", "default": []},
    "work_dir": {"type": "str", "default": "~/.cache/fleetclock"},
    "build": {"type": "str", "default": "controller", "choices": ["controller", "host"]},
    "install_tools": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 0},
    "lock_seconds": {"type": "int", "default": 120},
}


class Skipped(FleetclockError):
    """This host cannot make the measurement. Its other results stand."""


@dataclass(frozen=True)
class Request:
    options: Mapping[str, Any]
    # Each program that the controller built: {"sha256": ...}, or {"unavailable": reason}.
    programs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @property
    def program_seconds(self) -> int:
        return int(self.options["timeout"] or PROGRAM_SECONDS[self.options["profile"]])

    @property
    def most_steps(self) -> int:
        """Each language and further JVM is one step, and in the full profile up to two more that check it."""
        jvms = MOST_JVMS if ALL in self.options["jvms"] else len(self.options["jvms"])
        return (max(len(self.options["languages"]), 1) + jvms) * (3 if self.options["profile"] == "full" else 1)

    @property
    def flags(self) -> list[str]:
        """What the C and the Java program both take."""
        cap = ["--max-workers", str(self.options["max_workers"])] if self.options["max_workers"] else []
        return ["--json", "--profile", self.options["profile"], *cap]

    def require(self, program: str) -> str:
        reason = self.programs[program].get("unavailable")
        if reason:
            raise Skipped(reason)
        return program


@dataclass(frozen=True)
class Step:
    """One program's run. `run` gets the paths of `programs`, and returns sections for the host file."""

    what: str
    programs: list[str]
    run: Callable[[Mapping[str, Path]], dict[str, Any]]


def parse_output(name: str, output: str) -> dict[str, Any]:
    """Finds a program's JSON among whatever a JVM or a preloaded library printed around it."""
    start = output.rfind('{"measurements"')
    try:
        result, _end = json.JSONDecoder().raw_decode(output, start if start >= 0 else output.index("{"))
        if isinstance(result.get("measurements"), list):
            return result  # type: ignore[no-any-return]
    except ValueError:
        pass
    raise ProgramFailed(f"{name} printed no results: {output.strip()[-300:]!r}")
