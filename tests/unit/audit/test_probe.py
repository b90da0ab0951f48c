"""The clock's rate and the vDSO, as the programs that run on a host see them."""

import json
import os
import subprocess
import sys

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.audit.gather import Probe, gather
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.ntp import KernelNtp
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.c_program import build_c, build_probe
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import judge_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.audit import read_probe

from tests.support.audits import alarms, finding
from tests.support.machines import build_machine, call
from tests.support.playbooks import ROOT

CACHE = "~/.cache/fleetclock-build"
# A kernel that speeds the clock up by 300 ppm through its tick and by 450.5 through its frequency.
KERNEL = """
#include <sys/timex.h>
int adjtimex(struct timex *state) { state->tick = 10003; state->freq = 450.5 * 65536; return state->status = 0; }
"""


@pytest.fixture(scope="module")
def with_that_kernel(tmp_path_factory):
    library = tmp_path_factory.mktemp("kernel") / "kernel.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=KERNEL, text=True, check=True)
    environment = {**os.environ, "LD_PRELOAD": str(library)}
    return lambda *command: subprocess.check_output(command, env=environment, text=True, cwd=ROOT)


def test_the_probe_and_python_read_the_kernels_correction_alike(with_that_kernel):
    by_probe = read_probe(with_that_kernel(build_probe(BuildCache(CACHE), os.uname().machine)))
    script = "from plugins.module_utils.audit.gather import own_probe; print(own_probe())"

    assert (by_probe.ntp, by_probe.coarse_path) == (KernelNtp(True, 750.5), "vdso")
    assert with_that_kernel(sys.executable, "-c", script).strip() == str(by_probe)


def test_the_benchmark_reads_it_too(with_that_kernel):
    program = build_c(BuildCache(CACHE), os.uname().machine)

    printed = with_that_kernel(program, "--json", "--profile", "smoke", "--max-workers", "1")

    assert json.loads(printed)["counter"]["kernel_ntp_ppm"] == -750.5


def judged(folder, probe, measurements=(), **machine):
    build_machine(folder, **{"machine": "metal", "offered": "tsc hpet", **machine})
    record = {**gather(folder, probe=lambda: probe), "measurements": list(measurements)}
    judge_host(record)
    return record


@pytest.mark.parametrize("daemon", ["systemd-timesyn", "ntpd", "phc2sys", "hidden"])
@pytest.mark.parametrize(
    ("correction", "words"),
    [(500, "slowly. By the correction that the kernel applies, it is off by 500 ppm or more"), (-835, "fast")],
)
def test_a_wrong_rate_is_found_under_any_daemon(tmp_path, daemon, correction, words):
    record = judged(tmp_path, Probe("vdso", KernelNtp(True, correction)), files={"proc/7/comm": daemon})

    assert (alarms(record), record["advice"]["action"]) == ({"clock-rate": "warning"}, "investigate")
    found = finding(record, "clock-rate")
    assert words in f"{found['message']} {found['evidence']}"


def test_a_rate_that_the_daemon_can_correct_is_no_finding(tmp_path):
    assert alarms(judged(tmp_path, Probe("vdso", KernelNtp(True, 480)))) == {}


@pytest.mark.parametrize(
    "machine",
    [
        {"machine": "nitro", "offered": "arch_sys_counter", "cpu": "arm"},
        {"machine": "nitro", "offered": "kvm-clock tsc"},
        {"machine": "ec2-xen", "offered": "xen tsc"},
    ],
)
@pytest.mark.parametrize("measured", [False, True])
def test_a_missing_vdso_is_not_blamed_on_the_source(tmp_path, machine, measured):
    coarse = call(machine["offered"].split()[0], 300, "syscall", benchmark="clock_gettime_realtime_coarse")
    probe = Probe("syscall", None, None if measured else "syscall")

    advice = judged(tmp_path, probe, [coarse] if measured else [], **machine)["advice"]

    assert (advice["action"], advice["rule"]) == ("investigate", "vdso-off")


def test_an_audit_whose_probe_did_not_run_says_so(tmp_path):
    assert "the path of a clock read" in finding(judged(tmp_path, read_probe("")), "audit-incomplete")["message"]
