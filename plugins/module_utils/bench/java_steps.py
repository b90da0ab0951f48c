"""Running the Java benchmark on each of a host's JVMs, and in the full profile JMH and hyperfine after it."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

from ..records.host_file import Skip
from ..system.process import ProgramFailed, run_program
from ..system.tree import Tree
from . import hyperfine, jmh
from .jvms import PLAIN_ENVIRONMENT, Jvm, can_run, find_jvms, flags_for_the_record, jvm_flags, label_for
from .references import refuse_on_shared_timer
from .request import Output, Request, Skipped, Step, parse_output

JAR = "fleetclock-bench.jar"

Paths = Mapping[str, Path]


def jni_library(architecture: str) -> str:
    return f"libfleetclock-jni-{architecture}.so"


def plan_java(request: Request) -> Iterator[Step]:
    request.require(JAR)
    jvms = find_jvms(request.options)
    # The jar looks for the library beside itself, and says so if it is not there.
    programs = [JAR, *_available(request, jni_library(os.uname().machine))]
    for jvm in jvms:
        yield _step(jvm, "java", programs, partial(_run_own_harness, request, jvm, jvms))
        if request.options["profile"] == "full":
            yield _step(jvm, "java jmh", _available(request, jmh.JMH_JAR), partial(_run_jmh, request, jvm))
            yield _hyperfine_step(request, jvm)


def _available(request: Request, program: str) -> list[str]:
    return [program] if "sha256" in request.programs.get(program, {}) else []


def _step(jvm: Jvm, name: str, programs: list[str], measure: Callable[[Paths], Output]) -> Step:
    def run(paths: Paths) -> Output:
        try:
            sections = measure(paths)
        except ProgramFailed as error:
            too_old = "UnsupportedClassVersionError" in str(error) or "major.minor version" in str(error)
            raise Skipped(f"{jvm.java} is too old: the benchmark needs Java 8" if too_old else str(error)) from error
        skipped = [
            Skip(what=jvm.step_name(skip["what"]), reason=skip["reason"]) for skip in sections.get("skipped", [])
        ]
        return {**sections, "measurements": jvm.stamp(sections["measurements"]), "skipped": skipped}

    return Step(jvm.step_name(name), programs, run)


def _run_own_harness(request: Request, jvm: Jvm, jvms: Sequence[Jvm], paths: Paths) -> Output:
    if not can_run(jvm.java):
        raise Skipped(f"there is no program {jvm.java}; timer_bench_jvms takes a JVM's home or its bin/java")
    flags = request.options["jvm_flags"]
    command = [jvm.java, *jvm_flags(), "-jar", str(paths[JAR]), *request.flags]
    command += [f"--jvm-flag={flag}" for flag in flags]
    result = parse_output("java", run_program(command, seconds=request.program_seconds, env=PLAIN_ENVIRONMENT))

    described = result.pop("jvm")
    jvm.label = label_for(described, jvm.java, [other.label for other in jvms if not other.is_default])
    jvm.version = described["version"]
    for row in result["measurements"]:
        jvm.thread_counts.setdefault(row["benchmark"], []).append(row["threads"])
    if flags:
        described["flags"] = flags_for_the_record(flags)
    return {"host": {"jvm": described}, **result} if jvm.is_default else result


def _run_jmh(request: Request, jvm: Jvm, paths: Paths) -> Output:
    _require_working(jvm)
    refuse_on_shared_timer(request, Tree())
    jar = paths[request.require(jmh.JMH_JAR)]
    run = partial(jmh.run_jmh, jvm.java, jar, flags=request.options["jvm_flags"], seconds=request.program_seconds)
    return {"measurements": [row for point in jmh.schedule(jvm.thread_counts).items() for row in run(*point)]}


def _hyperfine_step(request: Request, jvm: Jvm) -> Step:
    def measure(paths: Paths) -> Output:
        _require_working(jvm)
        calls = [jvm.java, *jvm_flags(request.options["jvm_flags"]), "-cp", str(paths[JAR]), "fleetclock.Calls"]
        tool = hyperfine.find_hyperfine(request)
        timer = partial(hyperfine.time_calls, tool, calls, paths[JAR].parent, request.program_seconds)
        return {"measurements": [hyperfine.measure_slope(timer, "java", "current_time_millis")]}

    return _step(jvm, "java hyperfine", [JAR], measure)


def _require_working(jvm: Jvm) -> None:
    if not jvm.label:
        raise Skipped("this JVM could not run the Java benchmark")
