"""What the operator and the controller ask of a host, and the steps that a host makes of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable, Mapping, TypedDict

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.bench_output import Output
from .work_dir import WorkDir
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
    # One worker, because the host is busy. Unlike the operator's own cap, this allows nothing on a slow source.
    is_spared: bool = False

    @property
    def program_seconds(self) -> int:
        return self.options["timeout"] or PROGRAM_SECONDS[self.options["profile"]]

    @property
    def flags(self) -> list[str]:
        """The flags that the C and the Java program both take."""
        workers = 1 if self.is_spared else self.options["max_workers"]
        cap = ["--max-workers", str(workers)] if workers else []
        return ["--json", "--profile", self.options["profile"], *cap]

    def require(self, program: str) -> str:
        try:
            reason = self.programs[program].get("unavailable")
        except KeyError:
            raise FleetclockError(f"This host needs {program}, which it was not offered.") from None
        if reason:
            raise Skipped(reason)
        return program

    def ship(self, programs: Iterable[str], folder: WorkDir) -> None:
        """Sends each of the programs that the folder lacks, or has a damaged copy of."""
        digests = {name: self.programs[name]["sha256"] for name in programs}
        lacking = {name: self._content_of(name) for name in digests if folder.digest_of(name) != digests[name]}
        if lacking:
            folder.store(lacking)
        lost = sorted(name for name in digests if folder.digest_of(name) != digests[name])
        if lost:
            raise FleetclockError(
                f"{', '.join(lost)} did not stay in the work folder. "
                "Set timer_bench_work_dir to a folder that nothing else changes."
            )

    def _content_of(self, program: str) -> bytes:
        try:
            return Path(self.programs[program]["path"]).read_bytes()
        except OSError as error:
            message = f"{error.filename} left the controller's cache during the run. Run again."
            raise FleetclockError(message) from error


@dataclass(frozen=True)
class BenchStep:
    """One program's run. `run` finds `programs` in the work folder, and returns sections for the host file."""

    what: str
    programs: list[str]
    run: Callable[[Workbench], Output]
