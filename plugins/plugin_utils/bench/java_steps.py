"""Running the Java benchmark on each of a host's JVMs, and in the full profile JMH and hyperfine after it."""

from __future__ import annotations

from functools import partial
from typing import Callable, Iterator, Sequence

from ...module_utils.facts.bench_output import Output, parse_output
from ...module_utils.system.process import ProgramFailed
from ..shell.machine import ShellMachine
from . import references
from .jvms import Jvm, find_jvms, flags_for_the_record, jvm_flags, label_for
from .request import BenchRequest, BenchStep, Skipped
from .workbench import Workbench

JAR = "fleetclock-bench.jar"


def jni_library(architecture: str) -> str:
    return f"libfleetclock-jni-{architecture}.so"


def plan_java(request: BenchRequest, machine: ShellMachine) -> Iterator[BenchStep]:
    request.require(JAR)
    jvms = find_jvms(request.options, machine)
    # The jar looks for the library beside itself, and says so if it is not there.
    programs = [JAR, *_available(request, jni_library(machine.identity().architecture))]
    for jvm in jvms:
        yield _step(jvm, "java", programs, partial(_run_own_harness, request, jvm, jvms))
        if request.options["profile"] == "full":
            yield _step(jvm, "java jmh", _available(request, references.JMH_JAR), partial(_run_jmh, request, jvm))
            yield _hyperfine_step(request, jvm)


def _available(request: BenchRequest, program: str) -> list[str]:
    return [program] if "sha256" in request.programs.get(program, {}) else []


def _step(jvm: Jvm, name: str, programs: list[str], measure: Callable[[Workbench], Output]) -> BenchStep:
    def run(bench: Workbench) -> Output:
        try:
            sections = measure(bench)
        except ProgramFailed as error:
            if "UnsupportedClassVersionError" in str(error) or "major.minor version" in str(error):
                raise Skipped(f"{jvm.java} is too old: the benchmark needs Java 8") from error
            raise Skipped(str(error)) from error
        for skip in sections.setdefault("skipped", []):
            skip["what"] = jvm.step_name(skip["what"])
        return {**sections, "measurements": jvm.stamp(sections["measurements"])}

    return BenchStep(jvm.step_name(name), programs, run)


def _run_own_harness(request: BenchRequest, jvm: Jvm, jvms: Sequence[Jvm], bench: Workbench) -> Output:
    if not bench.tree.machine.can_run(jvm.java):
        raise Skipped(f"there is no program {jvm.java}; timer_bench_jvms takes a JVM's home or its bin/java")
    flags = request.options["jvm_flags"]
    command = [jvm.java, *jvm_flags(), "-jar", str(bench.path(JAR)), *request.flags]
    command += [f"--jvm-flag={flag}" for flag in flags]
    result = parse_output("java", bench.run(command, seconds=request.program_seconds))

    described = result.pop("jvm")
    jvm.label = label_for(described, jvm.java, [other.label for other in jvms if not other.is_default])
    jvm.version = described["version"]
    for row in result["measurements"]:
        jvm.thread_counts.setdefault(row["benchmark"], []).append(row["threads"])
    if flags:
        described["flags"] = flags_for_the_record(flags)
    return {"host": {"jvm": described}, **result} if jvm.is_default else result


def _run_jmh(request: BenchRequest, jvm: Jvm, bench: Workbench) -> Output:
    _require_working(jvm)
    references.refuse_on_shared_timer(request, bench.tree)
    jar = bench.path(request.require(references.JMH_JAR))
    flags, seconds = request.options["jvm_flags"], request.program_seconds
    rows = []
    for threads, benchmarks in references.jmh_schedule(jvm.thread_counts).items():
        rows += references.run_jmh(bench, jvm.java, jar, threads, benchmarks, flags=flags, seconds=seconds)
    return {"measurements": rows}


def _hyperfine_step(request: BenchRequest, jvm: Jvm) -> BenchStep:
    def measure(bench: Workbench) -> Output:
        _require_working(jvm)
        calls = [jvm.java, *jvm_flags(request.options["jvm_flags"]), "-cp", str(bench.path(JAR)), "fleetclock.Calls"]
        tool = references.find_hyperfine(request, bench.tree)
        timer = partial(references.time_calls, tool, calls, bench, request.program_seconds)
        return {"measurements": [references.measure_slope(timer, "java", "current_time_millis")]}

    return _step(jvm, "java hyperfine", [JAR], measure)


def _require_working(jvm: Jvm) -> None:
    if not jvm.label:
        raise Skipped("this JVM could not run the Java benchmark")
