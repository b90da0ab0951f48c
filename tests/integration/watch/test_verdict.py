"""`watch --verdict` says what audit says, and its exit status can be relied on."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.advise import advise
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.situation import situation_of
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import unit
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import journal
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sources import KNOWN_SOURCES
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import ABOUT_THE_SOURCE, judge_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.rules.arguments import ARGUMENTS
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import state
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.machines import CPUS, MACHINES, audited
from tests.support.playbooks import ROOT
from tests.support.watch import WATCHDOG, Watched, odd_host, samples, watch_program

CASES = yaml.safe_load((ROOT / "tests/unit/advice/cases.yml").read_text())
# Only the boot files show these, and the watch does not read them.
UNSEEN_CASES = ["Nitro held on kvm-clock by a script, after AWS's earlier advice"]
SEEN_FINDINGS = (*ABOUT_THE_SOURCE, "kernel-argument")
SOURCES = ["tsc", "kvm-clock", "xen", "hpet", "jiffies", "hyperv_clocksource_tsc_page", "arch_sys_counter", "new-clock"]
WORDS = [name for row in ARGUMENTS for name in row.names] + ['tsc="unstable"', "--", "clocksource=kvm-clock"]
LOG_LINES = [
    WATCHDOG,
    "tsc: Marking TSC unstable due to clocksource watchdog",
    "tsc: Marking TSC unstable due to TSC halts in idle",
    "tsc: Marking TSC unstable due to boot parameter",
    "tsc: Marking TSC unstable due to running on Hyper-V",
    "Measured 7232 cycles TSC warp between CPUs, turning off TSC clock.",
    "Clocksource tsc unstable (delta = -68719477 ns)",
    "Kernel command line: note='Marking TSC unstable due to clocksource watchdog'",
    "clocksource: timekeeping watchdog on CPU1: Marking clocksource 'hpet' as unstable",
]


def run(*command, **environment):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment or None)


def assert_agrees_with_audit(folder, path="vdso", ppm=12, **host):
    record = audited(folder, "syscall" if path == "no-vdso" else path, ppm, **host)
    record["audit"]["coarse_path"] = "syscall" if path == "no-vdso" else None
    judge_host(record)
    record["host"]["status"], record["run"] = "ok", {"kind": "audit"}
    advice = advise(situation_of(record))
    alarms = [found for found in record["findings"] if found["severity"] != "info" and found["id"] in SEEN_FINDINGS]
    environment = odd_host(path=path or "unproved", ppm=ppm)

    done = run(watch_program(), "--root", folder, "--verdict", "--json", **environment)

    verdict = json.loads(done.stdout)
    expected = {"action": advice.action, "clocksource": advice.clocksource, "rule": advice.rule}
    assert verdict["advice"] == {**expected, "sentence": advice.sentence}
    # An argument's message goes on to give its fix.
    told = {(found["id"], found["message"].partition(" Unless")[0]) for found in verdict["findings"]}
    assert told == {(found["id"], found["message"]) for found in alarms}
    cannot_tell = advice.rule in ("unseen", "flags-unknown") or (path is None and not alarms)
    assert done.returncode == (2 if cannot_tell else int(bool(alarms)))
    assert verdict["verdict"] == ["sound", "problem", "unknown"][done.returncode]
    metrics = samples(run(watch_program(), "--root", folder).stdout)
    assert metrics.get("clocksource_fell_back") == state(record).get("fell_back")


@pytest.mark.parametrize("case", [case for case in CASES if case["name"] not in UNSEEN_CASES], ids=lambda c: c["name"])
def test_it_agrees_with_audit_on_every_case(case, tmp_path):
    assert_agrees_with_audit(tmp_path, **case["host"])


@settings(max_examples=200)
@given(
    machine=st.sampled_from(sorted(MACHINES)),
    offered=st.lists(st.sampled_from(SOURCES), min_size=1, max_size=4, unique=True).map(" ".join),
    cpu=st.sampled_from(sorted(CPUS)),
    current=st.none() | st.sampled_from(["tsc", *KNOWN_SOURCES]),
    log=st.none() | st.just([]) | st.lists(st.sampled_from(LOG_LINES), max_size=6),
    cmdline=st.lists(st.sampled_from(WORDS), max_size=2).map(" ".join),
    path=st.sampled_from(["vdso", "vdso", "syscall", "no-vdso", None]),
    ppm=st.sampled_from([0] * 12 + [499, 500, -620, 70000]),
)
def test_it_agrees_with_audit_on_any_host(tmp_path_factory, **host):
    assert_agrees_with_audit(tmp_path_factory.mktemp("host"), next=None, **host)


def test_without_the_cpus_flags_it_advises_no_switch_away_from_tsc(tmp_path):
    assert_agrees_with_audit(
        tmp_path, machine="kvm", offered="kvm-clock tsc", current="tsc", files={"proc/cpuinfo": ""}
    )


def test_a_source_that_tune_has_set_by_its_unit_is_a_choice(tmp_path):
    files = {
        journal.PATH[1:]: journal.Journal(name="kvm-clock").text(),
        unit.PATH[1:]: unit._HEADING + "Environment=CLOCKSOURCE=kvm-clock",
    }
    (tmp_path / unit.LINK[1:]).parent.mkdir(parents=True)
    (tmp_path / unit.LINK[1:]).symlink_to(unit.PATH)

    assert_agrees_with_audit(tmp_path, machine="nitro", offered="tsc kvm-clock", current="kvm-clock", files=files)


def test_a_person_gets_the_source_the_cost_the_path_the_cause_and_the_advice_and_no_file_changes(tmp_path):
    host = Watched(tmp_path)
    assert host.verdict().stdout.startswith("sound: No fault was found on tsc.\n")
    host.demote()
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    done = host.verdict(path="syscall")

    first, source, cost, *rest, advice = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (1, "")
    # node-problem-detector keeps 80 characters unless it is told otherwise.
    assert first == "problem: The kernel has marked the TSC unstable, and runs on hpet." and len(first) <= 80
    assert source == "Source:  hpet (offered: hpet acpi_pm)" and int(cost.split()[1]) > 0
    assert rest == [
        "Path:    a system call",
        f"Kernel:  {WATCHDOG}",
        "Also:    Reading the time enters the kernel on hpet.",
    ]
    assert advice.startswith("Advice:  Investigate. The kernel's watchdog gave up on the TSC. Only a reboot")
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_with_the_log_closed_it_says_so_and_quotes_what_an_installed_watch_has_kept(tmp_path):
    host = Watched(tmp_path, log=None)
    assert host.verdict().stdout.startswith("sound: No fault was found on tsc, but not all was seen.\n")
    host.log(f'{WATCHDOG} "quoted" \\x5c')
    host.check()
    (host.root / "dev/kmsg").unlink()

    verdict = json.loads(host.verdict("--json").stdout)

    assert (verdict["verdict"], verdict["kernel_log"]) == ("problem", f'{WATCHDOG} "quoted" \\x5c')
    assert verdict["available"] == ["tsc", "hpet", "acpi_pm"] and "CAP_SYSLOG" in verdict["unseen"][0]


def test_during_the_boot_it_cannot_tell(tmp_path):
    done = Watched(tmp_path, offered="tsc-early hpet").verdict()

    assert done.returncode == 2 and done.stdout.startswith("could not tell: The kernel is still calibrating.")


def test_a_check_that_dies_is_not_taken_for_a_problem_with_the_clock(tmp_path):
    host, cpu = Watched(tmp_path), min(os.sched_getaffinity(0))
    host.command = ["taskset", "--cpu-list", str(cpu), *host.command]

    done = host.verdict("--json", cpu=cpu, cpu_is_forbidden=1)

    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (2, "unknown")


@pytest.mark.parametrize("words", [["--json"], ["--verdict", "--textfile-dir", "."], ["--verdict", "extra"]])
def test_a_wrong_use_is_refused(words):
    done = run(watch_program(), *words)

    assert (done.returncode, done.stdout) == (2, "") and "--verdict" in done.stderr


def test_the_files_for_handing_out_need_nothing_beside_them(tmp_path):
    host, folder = Watched(tmp_path), tmp_path / "dist"
    host.demote()

    subprocess.run([sys.executable, "-m", "tools.dist_watch", folder], cwd=ROOT, check=True, timeout=900)

    subprocess.run(["sha256sum", "--check", "watch.sha256"], cwd=folder, check=True)
    for machine, name in (("x86_64", "watch-amd64"), ("aarch64", "watch-arm64")):
        program = folder / name
        assert "There is no dynamic section" in run("readelf", "--dynamic", program, LC_ALL="C").stdout
        emulator = [] if machine == os.uname().machine else [f"qemu-{machine}"]
        done = run(*emulator, program, "--root", host.root, "--verdict")
        assert done.returncode == 1 and WATCHDOG in done.stdout


def test_the_detectors_rule_runs_the_verdict_from_where_the_image_has_it(tmp_path):
    [rule] = json.loads((ROOT / "deploy/node-problem-detector.json").read_text())["rules"]
    host = Watched(tmp_path)
    host.demote()

    assert f"COPY build/watch-$TARGETARCH {rule['path']}\n" in (ROOT / "deploy/Dockerfile").read_text()
    assert run(watch_program(), *rule["args"], "--root", host.root).returncode == 1
