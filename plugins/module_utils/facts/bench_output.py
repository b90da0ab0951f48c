"""Reads what a benchmark program prints."""

from __future__ import annotations

import json
from typing import TypedDict, cast

from ..records.host import HostFacts
from ..records.host_file import Skip
from ..records.measurement import Conditions, CounterHealth, Measurement
from ..system.process import ProgramFailed


class JvmFacts(TypedDict, total=False):
    vendor: str
    version: str
    name: str
    flags: str


class Output(TypedDict, total=False):
    """What a benchmark program prints, and what a step makes of that."""

    measurements: list[Measurement]
    skipped: list[Skip]
    conditions: Conditions
    counter: CounterHealth
    jvm: JvmFacts
    host: HostFacts


def parse_output(name: str, output: str) -> Output:
    """Finds a program's JSON among whatever a JVM or a preloaded library printed around it."""
    start = output.rfind('{"measurements"')
    try:
        if start < 0:
            start = output.index("{")
        result, _end = json.JSONDecoder().raw_decode(output, start)
        if isinstance(result.get("measurements"), list):
            return cast(Output, result)
    except ValueError:
        pass
    raise ProgramFailed(f"{name} printed no results: {output.strip()[-300:]!r}")
