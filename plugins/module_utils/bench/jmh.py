"""Running JMH on a host."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Mapping, Sequence

from ..records.measurement import Measurement
from ..system.process import ProgramFailed
from .jvms import jvm_flags
from .references import reference_row
from .workbench import Workbench

JMH_JAR = "fleetclock-jmh.jar"
BENCHMARKS = ("empty_loop", "current_time_millis", "nano_time", "instant_now", "new_date")
# JMH's figures are means, collections included. This much heap keeps their share near 1%.
_HEAP_MEGABYTES = 128
_SCALING_FORKS = 3


def schedule(thread_counts: Mapping[str, Sequence[int]]) -> dict[int, list[str]]:
    """The benchmarks for each number of threads. JMH is slow, so it repeats at most four of our harness's points."""
    counts = sorted({count for name in BENCHMARKS for count in thread_counts.get(name, ())})
    chosen = sorted({*counts[:2], counts[len(counts) // 2], counts[-1]})
    return {count: [name for name in BENCHMARKS if count in thread_counts.get(name, ())] for count in chosen}


def run_jmh(
    bench: Workbench,
    java: str,
    jar: Path,
    threads: int,
    benchmarks: Sequence[str],
    *,
    flags: Sequence[str],
    seconds: float,
) -> list[Measurement]:
    methods = "|".join(re.sub(r"_(\w)", lambda found: found[1].upper(), name) for name in benchmarks)
    # One option for each flag: JMH splits a lone one at its spaces, and drops its quotes.
    forks_flags = [f"-jvmArgs={flag}" for flag in jvm_flags(flags, heap_megabytes=_HEAP_MEGABYTES)]
    # JMH's lock file goes in its temporary folder, and it reaches its forks through the loopback address.
    command = [java, *jvm_flags(), "-Djava.io.tmpdir=.", "-jar", str(jar), rf"\.({methods})$"]
    command += ["-t", str(threads)]
    if threads > 1:
        command += ["-f", str(_SCALING_FORKS)]
    command += ["-foe", "true", *forks_flags, "-rf", "json", "-rff", "jmh.json"]
    return parse_jmh(bench.run(command, seconds=seconds, name="JMH", leaves="jmh.json"))


def parse_jmh(text: str) -> list[Measurement]:
    rows = []
    try:
        for result in json.loads(text):
            method = result["benchmark"].rpartition(".")[2]
            name = re.sub(r"[A-Z]", lambda found: f"_{found[0].lower()}", method)
            rows.append(reference_row("jmh", "java", name, result["threads"], result["primaryMetric"]["rawData"]))
    except (ValueError, LookupError, TypeError) as error:
        raise ProgramFailed(f"JMH's results cannot be read: {error}") from error
    return rows
