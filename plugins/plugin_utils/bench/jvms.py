"""Finding a host's JVMs, and starting one in a known state."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field
from typing import Iterable, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.bench_output import JvmFacts
from ...module_utils.records.measurement import Measurement
from ...module_utils.system.machine import FOLDER
from ..shell.machine import ShellMachine
from ..shell.tools import ToolMissing, find_tool
from .request import BenchOptions

ALL = "all"
MOST_JVMS = 16
HOMES = ("/usr/lib/jvm/*", "/usr/lib64/jvm/*", "/usr/java/*", "/opt/*", "/opt/java/*", "~/.sdkman/candidates/java/*")


@dataclass
class Jvm:
    java: str
    is_default: bool
    # Our own harness runs first and fills these in. They stay empty if the JVM could not run it.
    label: str = ""
    version: str = ""
    thread_counts: dict[str, list[int]] = field(default_factory=dict)

    def step_name(self, name: str) -> str:
        return name if self.is_default else f"{name} on {self.java}"

    def stamp(self, rows: Iterable[Measurement]) -> list[Measurement]:
        """Marks rows with their JVM. The default one's get no mark, so that their history survives an upgrade."""
        marks: Measurement = {} if self.is_default else {"variant": {"jvm": self.label}, "jvm_version": self.version}
        return [{**row, **marks} for row in rows]


def find_jvms(options: BenchOptions, machine: ShellMachine, homes: Sequence[str] = HOMES) -> list[Jvm]:
    """Lists each JVM once, the default first. A listed one that is not there is kept, to be skipped by name."""
    listed = [_launcher(entry, machine) for entry in options["jvms"] if entry != ALL]
    if ALL in options["jvms"]:
        patterns = (machine.expand_home(f"{home}/bin/java") for home in homes)
        listed += [java for pattern in patterns for java in machine.glob(pattern) if machine.can_run(java)]
    distinct: dict[str, str] = {}
    for java in [_default(options, listed, machine), *listed]:
        distinct.setdefault(machine.real_path(java), java)
    if len(distinct) > MOST_JVMS:
        raise FleetclockError(f"There are {len(distinct)} JVMs. List at most {MOST_JVMS} in timer_bench_jvms.")
    return [Jvm(java, is_default=place == 0) for place, java in enumerate(distinct.values())]


def label_for(described: JvmFacts, java: str, taken: Iterable[str]) -> str:
    """Names a JVM by its vendor and feature release, which a patch release leaves alone."""
    release = re.split(r"\D", re.sub(r"^1\.", "", described["version"]))[0]
    label = f"{described['vendor']} {release}"
    return f"{label} ({java})" if label in taken else label


def jvm_flags(operators: Sequence[str] = (), *, heap_megabytes: int = 0) -> list[str]:
    """The flags for a JVM, as Jvm.java chooses them: no files left behind, and the operator's heap or ours."""
    flags = ["-XX:-UsePerfData", "-XX:+SuppressFatalErrorMessage"]
    if not any(re.fullmatch(r"-XX:\+Use\w+GC", flag) for flag in operators):
        flags.append("-XX:+UseSerialGC")
    if any(re.fullmatch(r"-Xm[nsx].*|-XX:\w*(HeapSize|NewSize|RAM)\w*=.*", flag) for flag in operators):
        return [*flags, *operators]
    if heap_megabytes:
        flags += [f"-Xms{heap_megabytes}m", f"-Xmx{heap_megabytes}m", f"-Xmn{heap_megabytes - 16}m"]
        flags.append("-XX:+AlwaysPreTouch")
    else:
        flags += ["-Xms8m", "-Xmx64m"]
    return [*flags, *operators]


def flags_for_the_record(flags: Iterable[str]) -> str:
    """The flags as they are stored: without the values of properties and agents, which can hold passwords."""
    shown = []
    for flag in flags:
        if not flag.startswith("-X"):
            flag = flag.partition("=")[0]
        shown.append(flag)
    return " ".join(shown)


def _launcher(entry: str, machine: ShellMachine) -> str:
    path = machine.expand_home(entry)
    return posixpath.join(path, "bin", "java") if machine.kind(path.rstrip("/")) == FOLDER else path


def _default(options: BenchOptions, listed: Sequence[str], machine: ShellMachine) -> str:
    home = machine.variable("JAVA_HOME")
    if home and machine.can_run(f"{home}/bin/java"):
        return f"{home}/bin/java"
    stand_in = next(filter(machine.can_run, listed), None)
    try:
        return find_tool("java", may_install=options["install_tools"] and not stand_in, machine=machine)
    except ToolMissing:
        if listed:
            return stand_in or listed[0]
        raise
