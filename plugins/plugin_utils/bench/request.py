"""What the operator and the controller ask of a host, and the steps that a host makes of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Mapping, TypedDict

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.bench_output import Output
from .workbench import Workbench

# Far above each profile's budget, to leave room for emulation and for hosts under load.
PROGRAM_SECONDS = {"smoke": 60, "default": 120, "full": 600}


class BenchOptions(TypedDict):
    """The variables of the timer_bench role that a host is sent, without their prefix."""

    profile: str
    languages: list[str]
    max_workers: int
    jvms: list[str]
    jvm_flags: list[str]
    work_dir: str
    build: str
    install_tools: bool
    timeout: int
    lock_seconds: int


class Program(TypedDict, total=False):
    """A program that the controller has built, or why it could not."""

    path: str
    sha256: str
    unavailable: str


class Skipped(FleetclockError):
    """This host cannot make the measurement. Its other results stand."""


@dataclass(frozen=True)
class BenchRequest:
    options: BenchOptions
    programs: Mapping[str, Program] = field(default_factory=dict)

    @property
    def program_seconds(self) -> int:
        return self.options["timeout"] or PROGRAM_SECONDS[self.options["profile"]]

    @property
    def flags(self) -> list[str]:
        """The flags that the C and the Java program both take."""
        cap = ["--max-workers", str(self.options["max_workers"])] if self.options["max_workers"] else []
        return ["--json", "--profile", self.options["profile"], *cap]

    def require(self, program: str) -> str:
        try:
            reason = self.programs[program].get("unavailable")
        except KeyError:
            raise FleetclockError(f"This host needs {program}, which it was not offered.") from None
        if reason:
            raise Skipped(reason)
        return program


@dataclass(frozen=True)
class BenchStep:
    """One program's run. `run` finds `programs` in the work folder, and returns sections for the host file."""

    what: str
    programs: list[str]
    run: Callable[[Workbench], Output]
