"""Moves out of the vDSO, on hosts whose /proc, logs and systemctl are made of plain files."""

import json
import os
import shutil
import socket
import struct
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import log, seccomp
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import dispatch, exits, revert, vdso
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.answers import ProcessDied
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.deadman import DeadMan
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.system import System
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree
from hypothesis import given
from hypothesis import strategies as st

from tests.support.fake_hosts import FakeHost, wait_until

AGENT = 700
CONTAINER = "ab" * 32
DOCKER = f"/system.slice/docker-{CONTAINER}.scope"
BUNDLE = f"run/containerd/io.containerd.runtime.v2.task/moby/{CONTAINER}/config.json"
UPTIME = 1000


class Host(FakeHost):
    slow_paravirtual = False

    def start(self, pid=AGENT, program="agent", *, tid=None, mode=2, filters=1, group=None, age=500):
        task = f"proc/{pid}/task/{tid or pid}"
        count = "" if filters is None else f"Seccomp_filters:\t{filters}\n"
        self.write(f"{task}/status", f"Name:\t{program}\nNoNewPrivs:\t1\nSeccomp:\t{mode}\n{count}Cpus_allowed:\t3\n")
        started = (UPTIME - age) * os.sysconf("SC_CLK_TCK")
        self.write(f"{task}/stat", f"{tid or pid} (a) Z b) S {'0 ' * 18}{started} 0 0\n")
        self.write(f"proc/{pid}/cgroup", f"0::{group or f'/system.slice/{program}.service'}\n")
        if not tid:
            (self.root / f"proc/{pid}/exe").symlink_to(f"/usr/bin/{program}")

    def end(self, status=None, pid=AGENT, tid=None):
        """With a status, the listener has heard of it."""
        shutil.rmtree(self.root / (f"proc/{pid}/task/{tid}" if tid else f"proc/{pid}"))
        if status is not None:
            self.write("run/fleetclock/exits", f"{pid} {tid or pid} {status}\n")

    def record(self, call=228, arch="c000003e", *, sig=31, ago=0, auditd=False, comm='"agent"'):
        fields = (
            f"audit({time.time() - ago:.3f}:9): auid=4294967295 uid=0 gid=0 ses=4294967295 subj=unconfined pid={AGENT} "
            f'comm={comm} exe="/usr/bin/agent" sig={sig} arch={arch} syscall={call} compat=0 ip=0x7ffd code=0x0'
        )
        if auditd:
            self.write("var/log/audit/audit.log", f'type=SECCOMP msg={fields}\x1dAUID="unset" UID="root"\n')
        else:
            self.write("dev/kmsg", f"5,1,99,-;audit: type=1326 {fields}\n")

    def services(self, version=252, **units):
        """What systemctl shows."""
        (self.root / "run/systemd/system").mkdir(parents=True, exist_ok=True)
        self.write("version", f"Version={version}.4-1\n")
        blocks = ["\n".join([f"Id={name}.service", *settings.split(";")]) for name, settings in units.items()]
        self.write("units", "\n\n".join(blocks))

    def step(self, step, **options):
        defaults = {"name": "hpet", "persist": "cmdline", "token": "t", "delay": 60, "seconds": 0, "what": "It"}
        found = dispatch.take_step(System(self.root), step, {**defaults, **options}, check_mode="preflight" in step)
        if "refusal" in found:
            raise FleetclockError(found["refusal"])
        return found

    def switch(self, name="hpet"):
        """Returns what the later steps are given."""
        outlook = self.step("preflight_tune", name=name, force=True)
        self.step("switch", name=name, force=True)
        return {"name": name, "before": outlook["before"], "offered": outlook["offered"], "found": name}

    def tune(self, name):
        known = self.switch(name)
        self.step("soak", **known)
        self.step("confirm", **known)


@pytest.fixture
def host(tmp_path, monkeypatch):
    host = Host.create(tmp_path)
    host.write("proc/uptime", f"{UPTIME}.00 1.00\n")
    script = f'#!/bin/sh\ncd {tmp_path}\ncase "$2" in *=Version) cat version;; *) cat units;; esac\n'
    host.write("tools/systemctl", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/tools:{os.environ['PATH']}")
    monkeypatch.setattr(Tree(tmp_path).machine.__class__, "identity", on_x86(Tree(tmp_path).machine.identity()))
    monkeypatch.setattr(DeadMan, "_start_timer", lambda self, token: None)
    monkeypatch.setattr(vdso, "time_path", lambda: "syscall" if host.slow_paravirtual else "vdso")
    monkeypatch.setattr(vdso, "_NEWS_SECONDS", 0)
    monkeypatch.setattr(exits, "listen", lambda *_arguments: None)
    monkeypatch.setattr(revert, "WAIT_SECONDS", 0.01)
    return host


def on_x86(identity):
    return lambda _machine: identity._replace(architecture="x86_64")


def risks(host):
    return [thread.risk for thread in seccomp.filtered_threads(Tree(host.root)) if thread.risk]


@pytest.mark.parametrize("step", ["preflight_tune", "switch"])
@pytest.mark.parametrize(
    ("mode", "why"), [(1, "runs in seccomp's strict mode"), (2, "has a seccomp filter of its own")]
)
def test_a_process_at_risk_is_named_and_refuses_the_host(host, step, mode, why):
    host.start(mode=mode)
    with pytest.raises(FleetclockError, match=rf"agent \(pid 700, agent.service\) {why}.*set clocksource_force"):
        host.step(step)
    assert host.source == "tsc"
    assert why in host.step("preflight_tune", force=True)["notes"][0]


def test_a_filter_on_one_thread_is_found(host):
    host.start(mode=0, filters=0)
    assert not risks(host)
    host.start(tid=701)
    assert risks(host)


def test_compare_refuses_the_source_or_warns_of_it(host):
    host.start()
    assert "pid 700" in host.step("preflight_compare", compare=["hpet"])["refused"]["hpet"]
    forced = host.step("preflight_compare", compare=["hpet"], force=True)
    assert forced["sources"] == ["hpet"]
    assert "pid 700" in forced["notes"][0]


@pytest.mark.parametrize("counted", [True, False])
def test_a_stock_host_is_not_refused(host, counted):
    host.services(rsyslogd="RestrictNamespaces=yes;RestrictAddressFamilies=AF_UNIX;SystemCallFilter=~")
    stock = {"sshd": 1, "chronyd": 26, "systemd-journald": 20, "udevadm": 20, "rsyslogd": 5, "qemu-kvm": 1}
    for pid, (program, filters) in enumerate(stock.items(), 100):
        host.start(pid, program, filters=filters if counted else None)
    host.start(200, "nginx", group=DOCKER, filters=1 if counted else None)
    assert len(seccomp.filtered_threads(Tree(host.root))) == 7
    assert "seccomp" not in str(host.step("preflight_tune")["notes"])


@pytest.mark.parametrize(
    ("version", "settings", "filters"),
    [
        (252, "SystemCallFilter=~;RestrictAddressFamilies=~;ProtectClock=no", 0),
        (252, "ProtectKernelTunables=yes;PrivateDevices=yes", 5),
        (252, "SystemCallFilter=clock_gettime gettimeofday read;LockPersonality=yes", 6),
        (252, "SystemCallFilter=~mount;SystemCallArchitectures=native", 2),
        (247, "SystemCallFilter=~mount;SystemCallArchitectures=native", 4),
    ],
)
def test_one_filter_more_than_systemd_installs_is_the_programs_own(host, version, settings, filters):
    host.services(version, agent=settings)
    host.start(mode=2 if filters else 0, filters=filters)
    assert not risks(host)
    host.start(tid=701, filters=filters + 1)
    assert risks(host) == ["has a seccomp filter of its own"]


def test_a_filter_that_every_process_inherits_is_systemds(host):
    host.start(1, "systemd", group="/init.scope")
    host.start()
    assert not risks(host)


@pytest.mark.parametrize("setting", ["~clock_gettime:EPERM mount", "gettimeofday read"])
def test_a_unit_that_denies_the_call_by_name_is_at_risk(host, setting):
    host.services(agent=f"SystemCallFilter={setting}")
    host.start(filters=3)
    assert risks(host) == ["has a seccomp filter that forbids clock_gettime"]


@pytest.mark.parametrize(
    ("default", "rule", "filters", "found"),
    [
        ("ERRNO", ("ALLOW", "clock_gettime", "gettimeofday"), 1, []),
        ("ALLOW", ("KILL", "mount"), 1, []),
        ("ERRNO", ("ALLOW", "clock_gettime"), 1, ["has a seccomp filter that forbids gettimeofday"]),
        ("ALLOW", ("KILL", "clock_gettime"), 1, ["has a seccomp filter that forbids clock_gettime"]),
        ("ALLOW", ("KILL", "mount"), 2, ["has a seccomp filter of its own"]),
        (None, ("",), 1, ["has a seccomp filter of its own"]),
    ],
)
def test_a_container_is_judged_by_its_profile(host, default, rule, filters, found):
    profile = {
        "defaultAction": f"SCMP_ACT_{default}",
        "syscalls": [{"action": f"SCMP_ACT_{rule[0]}", "names": rule[1:]}],
    }
    host.write(BUNDLE, json.dumps({"linux": {"seccomp": profile} if default else {}}))
    host.start(group=DOCKER, filters=filters)
    assert risks(host) == found


@pytest.mark.parametrize(("start", "name"), [("hpet", "tsc"), ("kvm-clock", "tsc"), ("hpet", "acpi_pm")])
def test_a_move_that_does_not_leave_the_vdso_looks_at_no_process_and_no_record(host, monkeypatch, start, name):
    monkeypatch.delattr(seccomp, "filtered_threads")
    monkeypatch.delattr(log, "seccomp_kills")
    host.source = start
    host.tune(name)
    assert host.source == name


def test_a_paravirtual_source_is_judged_by_what_was_seen_on_it(host):
    host.start()
    with pytest.raises(FleetclockError, match="may be a system call"):
        host.step("preflight_tune", name="kvm-clock")
    host.source, host.slow_paravirtual = "kvm-clock", True
    assert host.step("preflight_tune")["changed"]
    host.slow_paravirtual = False
    with pytest.raises(FleetclockError, match="pid 700"):
        host.step("preflight_tune")
    host.tune("tsc")
    assert host.step("revert")["current"] == "kvm-clock"


@pytest.mark.parametrize("slow", [True, False])
def test_a_death_on_a_paravirtual_source_counts_only_outside_the_vdso(host, slow):
    host.start()
    host.slow_paravirtual = slow
    known = host.switch("kvm-clock")
    host.end(status=9)
    if slow:
        with pytest.raises(ProcessDied):
            host.step("soak", **known)
    else:
        host.step("soak", **known)
    assert host.source == ("tsc" if slow else "kvm-clock")


@pytest.mark.parametrize("step", ["soak", "confirm", "give_back", "roll_back"])
@pytest.mark.parametrize("auditd", [False, True])
def test_each_later_step_names_a_death_once_and_goes_back(host, step, auditd):
    menu, known = host.read("boot/grub/grub.cfg"), host.switch()
    host.record(auditd=auditd)
    with pytest.raises(
        ProcessDied, match=r"agent \(pid 700\) was killed by its seccomp filter for calling clock_gettime"
    ):
        host.step(step, **known)
    assert (host.source, host.read("boot/grub/grub.cfg")) == ("tsc", menu)
    host.step("roll_back")


@pytest.mark.parametrize(
    ("arch", "number", "call"),
    [
        ("c000003e", 96, "gettimeofday"),
        ("c000003e", 201, "time"),
        ("c000003e", 0x40000000 + 228, "clock_gettime"),
        ("40000003", 403, "clock_gettime64"),
        ("40000003", 228, None),
        ("c00000b7", 113, "clock_gettime"),
        ("40000028", 263, "clock_gettime"),
    ],
)
def test_the_call_is_read_by_its_architecture(host, arch, number, call):
    host.record(number, arch)
    assert log.seccomp_kills(Tree(host.root), 0) == [(AGENT, "agent", call)]


def test_any_name_in_a_record_is_read_and_shown_as_one_plain_line(host):
    @given(st.text(min_size=1, max_size=15))
    def check(name):
        host.record(comm=name.encode().hex().upper())
        [kill] = log.seccomp_kills(Tree(host.root), 0)
        assert kill == (AGENT, name, "clock_gettime")
        shown = seccomp.label(kill.program, kill.pid)
        assert shown.isprintable() and "{" not in shown

    check()


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ({"status": 31 + 128}, "was killed by SIGSYS"),
        ({"status": 31, "tid": 701}, "was killed by SIGSYS"),
        ({"status": 148 << 8}, "ended with status 148"),
        ({"status": 6}, "was killed by signal 6"),
        ({}, "is gone, with no record"),
        ({"tid": 701}, "has lost its thread 701"),
    ],
)
def test_a_death_with_no_record_is_noticed(host, ending, words):
    host.start()
    host.start(tid=701)
    known = host.switch()
    host.end(**ending)
    with pytest.raises(ProcessDied, match=rf"agent \(pid 700, agent.service\) {words}.*Rolled back to tsc"):
        host.step("soak", **known)


def test_a_new_process_with_the_same_number_hides_no_death(host):
    host.start()
    known = host.switch()
    host.end()
    host.start(age=0)
    with pytest.raises(ProcessDied, match="is gone"):
        host.step("soak", **known)


@pytest.mark.parametrize(
    ("process", "status", "record"),
    [
        ({}, 0, None),
        ({}, 15, None),
        ({}, 143 << 8, None),
        ({"age": 1}, None, None),
        ({"program": "sshd"}, None, None),
        ({}, 31, {"call": 59}),
        ({}, 0, {"sig": 0}),
        ({}, 0, {"ago": 60}),
        ({}, 0, {"ago": 60, "auditd": True}),
    ],
)
def test_a_process_that_merely_ended_is_not_blamed(host, process, status, record):
    host.start(**process)
    known = host.switch()
    host.end(status)
    if record:
        host.record(**record)
    host.step("soak", **known)
    host.step("confirm", **known)
    assert host.source == "hpet"


def test_a_health_command_that_fails_of_a_death_is_reported_as_one(host):
    known = host.switch()
    host.record()
    with pytest.raises(ProcessDied, match=r"pid 700.*health command failed.*Rolled back"):
        host.step("soak", **known, command="false", timeout=30)


def test_the_check_after_a_hold_goes_by_records_alone(host):
    host.start()
    host.tune("hpet")
    host.end()
    host.step("soak", token=None)
    host.record()
    with pytest.raises(ProcessDied, match="pid 700"):
        host.step("soak", token=None)


def test_a_run_that_was_refused_leaves_another_runs_watch_alone(host):
    known = host.switch()
    with pytest.raises(FleetclockError, match="Another run"):
        host.step("switch", name="acpi_pm", token="other")
    host.step("roll_back", token="other")
    host.record()
    with pytest.raises(ProcessDied):
        host.step("soak", **known)


def test_the_end_of_a_comparison_can_be_what_leaves_the_vdso(host):
    host.source = "hpet"
    known = host.switch("tsc")
    host.record()
    with pytest.raises(ProcessDied, match=r"On hpet.*pid 700"):
        host.step("give_back", **known)


@pytest.mark.parametrize("step", ["check_boot", "check_reboot"])
def test_a_death_during_a_boot_is_noticed(host, step):
    host.step("prepare_boot", boot="trial")
    host.boot()
    host.record(ago=UPTIME + 60, auditd=True)
    host.step(step, boot="trial", boot_id="earlier")
    host.services(agent="ExecMainPID=700;ExecMainCode=3;ExecMainStatus=31")
    with pytest.raises(ProcessDied, match=r"agent.service \(pid 700\) was killed by SIGSYS"):
        host.step(step, boot="trial", boot_id="earlier")
    host.record(ago=UPTIME + 60)
    with pytest.raises(ProcessDied, match="for calling clock_gettime"):
        host.step(step, boot="trial", boot_id="earlier")


def test_a_death_in_the_soak_after_a_boot_is_noticed(host):
    host.step("prepare_boot", boot="trial")
    host.boot()
    host.start()
    host.step("check_boot", boot="trial", boot_id="earlier")
    host.end(status=6)
    with pytest.raises(ProcessDied, match="signal 6"):
        host.step("soak", token=None)


def test_a_revert_is_refused_then_goes_back_after_a_death_and_then_goes_through(host, monkeypatch):
    host.source = "hpet"
    found = host.files()
    host.tune("tsc")
    tuned = host.files()
    host.start()
    for step in ("preflight_revert", "revert"):
        with pytest.raises(FleetclockError, match=r"pid 700.*set clocksource_force"):
            host.step(step)
    with monkeypatch.context() as patch:
        patch.setattr(vdso, "after_move", lambda _system: host.end(status=31))
        with pytest.raises(ProcessDied, match=r"pid 700.*back on tsc, and was not reverted"):
            host.step("revert", force=True)
    assert (host.source, host.files()) == ("tsc", tuned)
    host.step("revert")
    assert (host.source, host.files()) == ("hpet", found)


def test_the_listener_notes_the_ends_that_matter_and_stops_with_its_file(tmp_path, monkeypatch):
    kernel, events = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    monkeypatch.setattr(exits, "_subscribe", lambda: events)
    path = tmp_path / "exits"
    exits.listen(path, {11}, lambda: True)
    with kernel:
        for kind, tid, status in ((1, 11, 0), (1 << 31, 12, 256), (1 << 31, 11, 256), (1 << 31, 13, 159)):
            kernel.send(bytes(36) + struct.pack("=IIQIIII", kind, 0, 0, tid, 10, status, 17))
        wait_until(lambda: 13 in exits.read(path))
        assert exits.read(path) == {11: (10, 11, 256), 13: (10, 13, 159)}
        path.unlink()
        kernel.settimeout(60)
        assert kernel.recv(1) == b""
