"""perf on programs that the tests start."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling import processes, profiler
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.folded import CLOCK, unfold

from tests.support.playbooks import ROOT
from tests.support.workloads import outside_interrupts, profile, running

CONTAINER = ["unshare", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc"]


def only_error(sections):
    assert "profile" not in sections
    [error] = sections["errors"]
    return error


def profile_under(wrapper, *, first="pass", **options):
    # All is loaded first, since another user may not be able to read our Python.
    imports = "import encodings.utf_8_sig, json, os; from tests.support.workloads import profile"
    code = f"{imports}; {first}; print(json.dumps(profile(**{options})))"
    env = {**os.environ, "PYTHONPATH": f"{ROOT}:{ROOT / '.collections'}"}
    return json.loads(subprocess.check_output([*wrapper, sys.executable, "-c", code], env=env, cwd="/"))


@pytest.mark.parametrize("percent", [0, 30, 90])
@pytest.mark.parametrize("language", ["c", "java"])
def test_the_share_is_within_five_points_of_what_the_program_measures(workloads, language, percent):
    with running(getattr(workloads, language)(percent)) as program:
        sections, own_share = program.profiled(seconds=program.seconds_for(2), hertz=999)

    assert own_share == pytest.approx(percent / 100, abs=0.02)
    assert sections["profile"]["clock_cpu_share"] == pytest.approx(own_share * outside_interrupts(sections), abs=0.05)
    stacks = unfold(sections["folded"])
    in_clock = sum(count for stack, count in stacks.items() if CLOCK in stack)
    assert in_clock / stacks.total() == pytest.approx(sections["profile"]["clock_cpu_share"], abs=0.02)


def test_raw_system_calls_are_counted_and_their_caller_is_named_without_frame_pointers(workloads):
    with_tracefs = ["unshare", "--mount", "sh", "-c", 'mount -t tracefs none /sys/kernel/tracing; exec "$@"', "-"]
    with running(workloads.c(90, "syscall", "named")) as program:
        sections = profile_under(with_tracefs, pid=program.pid, seconds=program.seconds_for(1.5), hertz=999)
        _clock, total, calls = program.counters()

    found = sections["profile"]
    # Some of a return from the kernel is paid in the caller's next instructions, which no profile can count.
    assert 0.75 < found["parts"]["syscall"] / outside_interrupts(sections) < 0.93
    assert found["callers"][0]["name"] == "stamp_events"
    # The count is of another moment, in which the program may have had more or less of a CPU.
    assert 0.05 < found["syscalls_per_second"] / (calls / total * 1e9) < 1.5


def test_a_jvm_in_a_container_names_its_methods_and_keeps_no_map(workloads):
    # The classes may lie under the /tmp that the container hides.
    own_tmp = f'cd {workloads.folder} && mount -t tmpfs none /tmp && cp *.class /tmp && cd /tmp && exec "$@"'
    with running([*CONTAINER, "sh", "-c", own_tmp, "-", "java", "-Xmx32m", "-cp", "/tmp", "KnownShare", 90]) as program:
        [jvm] = [member.pid for member in processes.family(program.pid) if member.name == "java"]
        its_tmp = Path(f"/proc/{jvm}/root/tmp")
        unasked, _ = program.profiled(seconds=program.seconds_for(0.5), hertz=999)
        assert not list(its_tmp.glob(".java_pid*"))
        sections, own_share = program.profiled(jvm_attach=True, seconds=program.seconds_for(1.5), hertz=999)
        assert not list(its_tmp.glob("perf-*"))

    assert "timer_profile_jvm_attach" in unasked["skipped"][0]["reason"]
    assert "KnownShare." in sections["profile"]["callers"][0]["name"]
    assert sections["profile"]["clock_cpu_share"] == pytest.approx(own_share * outside_interrupts(sections), abs=0.05)


def test_the_whole_host_has_the_workload_and_no_idle_time(workloads):
    with running(workloads.c(90)) as program:
        sections = profile(seconds=program.seconds_for(0.5), hertz=999)

    assert "stripped" in [caller["process"] for caller in sections["profile"]["callers"]]
    assert not [stack for stack in unfold(sections["folded"]) if stack[0].startswith("swapper")]


def test_a_recording_stops_at_its_cap_and_says_so(workloads, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    # As when the load rises after the rate is chosen.
    monkeypatch.setattr(profiler, "sampling_rate", lambda asked, **_: asked)
    with running(workloads.c(90)) as program:
        sections, _ = program.profiled(seconds=60, hertz=999, max_mib=1)

    assert sections["profile"]["seconds"] < 30
    assert sections["profile"]["clock_cpu_share"] == pytest.approx(0.9 * outside_interrupts(sections), abs=0.1)
    assert "cap of 1 MiB" in sections["skipped"][0]["reason"]
    assert not list(tmp_path.iterdir())


def test_an_idle_process_has_no_share():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        error = only_error(profile(pid=idle.pid, seconds=1))
        assert idle.poll() is None

    assert "Too few samples of process cat" in error
    assert "idle" in error


def test_a_process_that_ends_early_has_no_share(workloads):
    with running(workloads.c(30)) as program:
        threading.Timer(4, program.process.kill).start()
        assert "process stripped" in (error := only_error(profile(pid=program.pid, seconds=60)))
    assert "ended" in error


def test_without_perf_the_message_names_the_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "no perf on PATH. Install linux-perf" in only_error(profile(pid=os.getpid()))


def test_a_user_who_may_not_sample_the_kernel_gets_no_share():
    assert int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) >= 2, "the kernel's default is needed"
    error = only_error(profile_under([], first="os.setuid(65534)", seconds=1))

    assert "kernel.perf_event_paranoid" in error
    assert "timer_profile_become" in error


def test_a_container_cannot_profile_the_whole_host():
    assert "This is a container" in only_error(profile_under(CONTAINER))
