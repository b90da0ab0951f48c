"""Made-up censuses, and real services that read the time at a known rate."""

import contextlib
import os
import shutil
import subprocess
import time
import uuid
from pathlib import Path

from ansible_collections.fleetclock.timers.plugins.plugin_utils.census.tally import census_sections
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import judge_host

from tests.support.lab import CLOCKSOURCE
from tests.support.playbooks import ROOT
from tests.support.runs import host_files
from tests.support.synthetic import host_file, run_record
from tests.support.tuning import succeed

SERVICE = ROOT / "tests/integration/census/service.c"
OLD_LIBRARY = "libstdcxx-ng=12.2.0"
PRICES = {"precise_ns": 525.0, "coarse_ns": 400.0, "cpu_time_ns": 1000.0, "fast_ns": 25.0}


def caller(unit, rate, file="[vdso]", clock="monotonic", program="java", static=False):
    """Steady calls, over ten batches of a second."""
    seen = {"program": program, "cgroup": f"/system.slice/{unit}"}
    return {**seen, "file": file, "static": static, "clock": clock, "calls": [float(rate)] * 10}


def heard(*callers, idle=()):
    seen = [*callers, *(caller(unit, 0) for unit in idle)]
    running = [{"program": one["program"], "cgroup": one["cgroup"], "is_32_bit": False} for one in seen]
    return {
        **PRICES,
        "batch_seconds": [1.0] * 10,
        "listened_seconds": 2.0,
        "callers": callers,
        "running": running,
        "pods": [],
    }


def counted(host, *callers, day=0, idle=(), **facts):
    """A synthetic host's audit, with a census."""
    record = host_file(host, run_record(day, kind="audit"))
    record["host"].update(cpu_flags=["tsc", "constant_tsc", "nonstop_tsc"], **facts)
    record["host"]["clocksource"]["available"] = ["tsc", "kvm-clock", "hpet"]
    record["audit"] = {"root": True, "kernel_log": [], "path": "syscall" if host.by_syscall else "vdso"}
    record.update(census_sections(heard(*callers, idle=idle), record))
    judge_host(record)
    return record


def build_service(folder, *flags, name="service"):
    libraries = flags or ["-Wl,--no-as-needed", "-l:libstdc++.so.6"]
    command = ["gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", SERVICE, *libraries, "-o", folder / name]
    subprocess.run(command, check=True)
    return folder / name


class Unit:
    def __init__(self, name, process):
        self.name, self.process = name, process

    def calls(self):
        self.process.stdin.write(b"\n")
        return int(self.process.stdout.readline())


@contextlib.contextmanager
def unit(stem, *command, **environment):
    """Runs a command in a cgroup that is named as systemd names a service's."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    root = next(Path(words[1]) for words in mounts if words[2] == "cgroup2")
    cgroup = root / f"{stem}-{uuid.uuid4().hex[:6]}.service"
    cgroup.mkdir()
    script = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup, *map(str, command)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    try:
        with subprocess.Popen(script, env={**os.environ, **environment}, **pipes) as process:
            try:
                yield Unit(cgroup.name, process)
            finally:
                process.kill()
    finally:
        while (cgroup / "cgroup.procs").read_text():
            time.sleep(0.05)
        cgroup.rmdir()


def named_copy(program, name):
    return shutil.copy(program, program.with_name(name))


def census_and_tune(guest, inventory, results):
    """Moves a guest that runs `orders` from hpet to tsc. Gives its audit, its change, and the gain by two profiles."""

    def run(playbook, run_id, **variables):
        succeed(playbook, inventory, timer_results_dir=results, timer_results_run_id=run_id, **variables)
        return host_files(next(results.glob(f"{run_id}*")))[guest.name]

    profiled = {"timer_profile_unit": "orders", "timer_profile_seconds": 10}
    guest.run(f"echo hpet > {CLOCKSOURCE}/current_clocksource")
    audit = run("audit", "census", timer_bench_census_seconds=5)
    run("profile", "before", **profiled)
    # QEMU's TSC gains time while two CPUs read it, and is then rightly refused.
    guest.run("systemctl freeze orders")
    tuned = run("tune", "tuned", clocksource_name="tsc", clocksource_persist="none")
    guest.run("systemctl thaw orders")
    return audit, tuned["change"], run("profile", "after", **profiled)["profile"]["before"]["cores_regained"]
