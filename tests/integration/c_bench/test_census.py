"""The C program's census, on this machine's kernel. `make perf` measures how close its rates are."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.census import parse_heard
from ansible_collections.fleetclock.timers.plugins.plugin_utils.census.tally import census_sections

from tests.support.c_programs import compile_c, output_of, run
from tests.support.censuses import SERVICE, build_service, named_copy, unit
from tests.support.fake_hosts import wait_until

ON_A_FAST_SOURCE = {"host": {"name": "here", "clocksource": {"current": "tsc"}}, "audit": {"path": "vdso"}}
ODD_NAME = 'größe "a\\'
RATE = 30_000
# A 32-bit program that only waits. It needs no library.
WAITER = ".globl _start\n_start: mov $29, %eax\nint $0x80\n"


@pytest.fixture(scope="module")
def census(sanitized, tmp_path_factory):
    """One census of many kinds of service, under the sanitizers. Gives each kind's row, and all that was printed."""
    folder, program = tmp_path_factory.mktemp("services"), sanitized()
    service = build_service(folder)
    static = build_service(folder, "-static", name="static")
    musl = compile_c(["musl-gcc"], [SERVICE], folder / "on-musl")
    brief = named_copy(service, "brief")
    commands = {
        "direct": [named_copy(service, ODD_NAME), "direct", RATE],
        "static": [static, "direct", RATE],
        "musl": [musl, "direct", RATE],
        "cputime": [service, "cputime", RATE],
        "sound": ["bash", "-c", f'exec -a hunter2 "$0" chrono {RATE}', service],
        "brief": ["sh", "-c", 'while :; do "$0" direct 0 1000; sleep 0.002; done', brief],
    }
    if os.uname().machine == "x86_64":
        link = ["gcc", "-m32", "-nostdlib", "-static", "-x", "assembler", "-", "-o", folder / "narrow"]
        subprocess.run(link, input=WAITER, text=True, check=True)
        commands["narrow"] = [folder / "narrow"]
    with ExitStack() as stack:
        units = {kind: stack.enter_context(unit(kind, *words, TOKEN="hunter2")) for kind, words in commands.items()}
        printed = output_of(program, "--census", 4)
    sections = census_sections(parse_heard(json.loads(printed)), ON_A_FAST_SOURCE)
    rows = {row["service"]: row for row in sections["census"]}
    assert {one.name for one in units.values()} <= set(sections["census_summary"]["running"])
    return {kind: rows.get(one.name) for kind, one in units.items()}, sections["census_summary"], printed


@pytest.mark.parametrize(
    ("kind", "program", "cause", "clock", "words"),
    [
        ("direct", ODD_NAME, "program", "realtime", f"/{ODD_NAME} makes the system call itself"),
        ("static", "static", "program", "realtime", "/static is linked statically"),
        ("musl", "on-musl", "program", "realtime", "/on-musl makes the system call itself"),
        ("cputime", "service", "clock", "thread_cputime", "always enters the kernel"),
    ],
)
def test_a_service_is_named_with_its_cause(census, kind, program, cause, clock, words):
    row = census[0][kind]
    assert (row["programs"], row["cause"], row["clocks"]) == ([program], cause, [clock])
    assert words in row["remedy"]
    assert RATE / 5 < row["calls_per_second"] < RATE * 5
    assert row["cores_regained"] == 0


def test_a_service_that_uses_the_vdso_is_passed_over(census):
    assert census[0]["sound"] is None


def test_processes_that_have_ended_keep_their_service_and_their_cause(census):
    row = census[0]["brief"]
    assert (row["programs"][0], row["cause"], Path(row["file"]).name) == ("brief", "program", "brief")


def test_it_says_what_it_cannot_see_and_prints_no_secret(census):
    rows, summary, printed = census
    assert ("narrow" in summary["unseen"]) == ("narrow" in rows)
    assert "on-musl" not in summary["unseen"]
    assert "hunter2" not in printed


@pytest.mark.parametrize(
    ("under", "reason"),
    [
        (["unshare", "--user"], "it needs root"),
        (["unshare", "--pid", "--fork", "--mount-proc"], "this is a container"),
        (["unshare", "--map-root-user"], "the kernel refuses"),
    ],
)
def test_where_it_cannot_listen_it_says_why_and_gives_no_figure(bench, under, reason):
    said = json.loads(output_of(*under, bench, "--census", 1))
    assert "heard" not in said
    assert [(skip["what"], reason in skip["reason"]) for skip in said["skipped"]] == [("census", True)]


def test_a_kill_leaves_no_mount_and_no_process_that_could_keep_tracing_on(bench):
    def events_of(pid):
        links = subprocess.run(["ls", "-l", f"/proc/{pid}/fd"], capture_output=True, text=True).stdout
        return links.count("[perf_event]")

    mounts = Path("/proc/mounts").read_text().count("tracefs")
    with subprocess.Popen([bench, "--census", "100"], start_new_session=True) as process:
        wait_until(lambda: events_of(process.pid) > os.cpu_count(), pause=0.01)
        assert Path(f"/proc/{process.pid}/mounts").read_text().count("tracefs") == mounts
        process.send_signal(signal.SIGKILL)
    assert Path("/proc/mounts").read_text().count("tracefs") == mounts
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


@pytest.mark.parametrize("words", [["0"], ["301"], ["1s"], ["1", "--counter"]])
def test_bad_usage_is_refused(bench, words):
    done = run(bench, "--census", *words)
    assert (done.returncode, done.stdout, "--census" in done.stderr) == (2, "", True)
