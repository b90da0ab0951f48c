"""Running the Java benchmark on a host."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Iterator, Mapping

from ..process import ProgramFailed, run_program
from ..tools import find_tool
from .request import Request, Skipped, Step, parse_output

JAR = "fleetclock-bench.jar"
# These would give the benchmark the agents and the heap of the host's own service.
_PLAIN_JVM = dict.fromkeys(("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"))


def plan_java(request: Request) -> Iterator[Step]:
    jar = request.require(JAR)
    java = _default_java(request)

    def run(paths: Mapping[str, Path]) -> dict[str, Any]:
        command = [
            java,
            "-XX:-UsePerfData",
            "-XX:+UseSerialGC",
            "-Xmx64m",
            "-Xms8m",
            "-jar",
            str(paths[jar]),
            *request.flags,
        ]
        try:
            result = parse_output("java", run_program(command, seconds=request.program_seconds, env=_PLAIN_JVM))
        except ProgramFailed as error:
            raise Skipped(str(error)) from error
        return {"host": {"jvm": result.pop("jvm", None)}, **result}

    yield Step("java", [jar], run)


def _default_java(request: Request) -> str:
    home = os.environ.get("JAVA_HOME")
    if home and os.access(f"{home}/bin/java", os.X_OK):
        return f"{home}/bin/java"
    return find_tool("java", may_install=request.options["install_tools"])
