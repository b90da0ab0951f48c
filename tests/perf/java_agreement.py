"""Our own harness against JMH and hyperfine, side by side, and the Java benchmark against its time budgets."""

import os
import shutil
import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import references
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.jvms import jvm_flags
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build import java_program
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.c_program import build_c
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache

from tests.support.c_programs import measure
from tests.support.playbooks import ROOT
from tests.support.workbench import workbench

ROUNDS = 2
TOLERANCE = 0.10
JMH_CALLS = ["current_time_millis", "nano_time", "instant_now"]
BUDGET_SECONDS = {"smoke": 1.3, "default": 3.5}


def agreement(cache, folder, java):
    """Our harness runs before and after each reference, so that drift falls on both."""
    arch = os.uname().machine
    jar = java_program.build_jar(cache, may_install=False)
    in_java = partial(own_rows, [*java, "-jar", jar], JMH_CALLS)
    in_c = partial(own_rows, [build_c(cache, arch)], ["gettimeofday"])
    jmh_jar = Path(shutil.copy(java_program.build_jmh(cache), folder))

    def slope(language, benchmark, *program):
        timer = partial(references.time_calls, "hyperfine", list(map(str, program)), workbench(folder), 120)
        return [references.measure_slope(timer, language, benchmark)]

    pairs = [
        (
            in_java,
            partial(references.run_jmh, workbench(folder), java[0], jmh_jar, 1, JMH_CALLS, flags=[], seconds=300),
        ),
        (in_java, partial(slope, "java", "current_time_millis", *java, "-cp", jar, "fleetclock.Calls")),
        (in_c, partial(slope, "c", "gettimeofday", java_program.build_calls_program(cache, arch))),
    ]
    costs = defaultdict(lambda: defaultdict(list))
    for ours, reference in pairs * ROUNDS:
        before, theirs, after = ours(), reference(), ours()
        for row in theirs:
            sides = costs[row["harness"], row["benchmark"]]
            sides["theirs"].append(row["ns_per_call"]["median"])
            sides["ours"] += [before[row["benchmark"]], after[row["benchmark"]]]

    print(f"{'ns per call':22}{'against':>10}{'ours':>8}{'theirs':>8}{'difference':>12}")
    passed = []
    for (harness, benchmark), sides in costs.items():
        ours, theirs = median(sides["ours"]), median(sides["theirs"])
        passed.append(abs(ours - theirs) <= TOLERANCE * min(ours, theirs))
        print(f"{benchmark:22}{harness:>10}{ours:8.1f}{theirs:8.1f}{theirs / ours - 1:+12.1%}  {verdict(passed[-1])}")
    return len(passed) == len(JMH_CALLS) + 2 and all(passed)


def own_rows(command, names):
    results = measure(*command, "--only", ",".join(names), "--max-workers", "1", profile="default")
    return {row["benchmark"]: row["ns_per_call"]["median"] for row in results["measurements"]}


def budgets(cache, folder, java):
    jar = shutil.copy(java_program.build_jar(cache, may_install=False), folder)
    shutil.copy(java_program.build_jni_library(cache, os.uname().machine), folder)
    two_cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    passed = []
    for profile, limit in BUDGET_SECONDS.items():
        started = time.monotonic()
        measure("taskset", "-c", two_cpus, *java, "-jar", jar, profile=profile)
        seconds = time.monotonic() - started
        passed.append(seconds <= limit)
        print(f"{profile} profile: {seconds:.2f} s, limit {limit} s  {verdict(passed[-1])}")
    return all(passed)


def verdict(passed):
    return "ok" if passed else "MISSED"


def main() -> bool:
    cache, java = BuildCache(str(ROOT / ".cache/test-programs")), ["java", *jvm_flags()]
    with tempfile.TemporaryDirectory() as folder:
        return all([budgets(cache, Path(folder), java), agreement(cache, Path(folder), java)])
