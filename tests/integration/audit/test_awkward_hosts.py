"""Hosts on this machine's kernel, reached over SSH, that differ in their userland and their mounts."""

import os
from pathlib import Path

import pytest

from tests.support.fake_hosts import said
from tests.support.playbooks import BIN, run_in_clone, run_playbook
from tests.support.runs import host_files
from tests.support.sshd import Sshd, script
from tests.support.userlands import busybox_and_musl, with_python_3_6_alone, without_python

QUICK = {"timer_bench_profile": "smoke", "timer_bench_max_workers": 1, "timer_bench_neighbours": "this machine"}


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


def remounted(option, *folders):
    return " && ".join(f"mount --bind {name} {name} && mount -o remount,bind,{option} {name}" for name in folders)


def run(playbook, sshd, hosts, folder, *arguments, **variables):
    inventory = sshd.inventory(hosts, f"{playbook}.json")
    done = run_playbook(
        playbook, "-i", inventory, *arguments, timer_results_dir=folder, timer_results_run_id=playbook, **variables
    )
    return done, host_files(folder / playbook)


def findings(record):
    return {(found["id"], found["severity"]) for found in record["findings"] if found["id"] != "weak-figures"}


def assert_alike(sshd, hosts, folder):
    done, audits = run("audit", sshd, {"usual": {}, **hosts}, folder)
    assert done.returncode == 0, done.stdout
    done, benchmarks = run("benchmark", sshd, {"usual": {}, **hosts}, folder, **QUICK)
    assert done.returncode == 0, done.stdout

    def calls(name, language):
        rows = benchmarks[name]["measurements"]
        return {row["benchmark"]: row.get("path") for row in rows if row["language"] == language}

    assert audits["usual"]["audit"]["path"] and calls("usual", "java")
    for name in hosts:
        assert findings(audits[name]) == findings(audits["usual"])
        for part, key in (
            ("audit", "path"),
            ("audit", "time"),
            ("audit", "kernel_log"),
            ("host", "clocksource"),
            ("host", "cpus"),
        ):
            assert audits[name][part][key] == audits["usual"][part][key]
        assert calls(name, "c")["gettimeofday"] == calls("usual", "c")["gettimeofday"]
        assert calls(name, "c").keys() == calls("usual", "c").keys()
        assert calls(name, "java") == ({} if name == "musl" else calls("usual", "java"))
    return benchmarks


def test_audit_and_benchmark_need_no_python_and_pick_the_musl_build(sshd, tmp_path):
    hosts = {"no-python": without_python(tmp_path), "musl": busybox_and_musl(tmp_path / "musl")}

    records = assert_alike(sshd, hosts, tmp_path)

    assert records["musl"]["host"]["libc"] == "musl"
    assert [path.name for path in (tmp_path / "musl/home").glob(".cache/*/*/fleetclock*")] == [
        f"fleetclock-bench-{os.uname().machine}-musl"
    ]
    assert list((tmp_path / "musl/tmp").iterdir()) == []


@pytest.mark.slow
def test_with_python_3_6_alone_only_a_change_is_refused(sshd, tmp_path):
    old = with_python_3_6_alone(tmp_path)
    assert_alike(sshd, {"old": old}, tmp_path)

    refused = run_playbook("watch", "-i", sshd.inventory({"old": old}), "--check", ansible_become=False)

    assert refused.returncode == 2 and "Install it with `apt-get install python3`" in said(refused)


def test_a_hardened_host_is_measured_from_another_folder_or_told_which_to_provide(sshd, tmp_path):
    everything = ("home", "tmp", "var", "run")
    mounts = {
        "noexec": remounted("noexec", "home", "tmp"),
        "read-only": remounted("ro", "home", "tmp", "var/cache"),
        "nowhere": remounted("noexec", *everything),
    }
    hosts = {name: busybox_and_musl(tmp_path / name, mounts[name]) for name in mounts}
    (tmp_path / "nowhere/etc/rc.local").write_text("TOKEN=hunter2; echo hpet >current_clocksource\n")

    done, audits = run("audit", sshd, hosts, tmp_path, "-vvv")
    assert done.returncode == 0, done.stdout
    assert [bool(audits[name]["audit"]["path"]) for name in hosts] == [True, True, False]
    assert "other-setter" in dict(findings(audits["nowhere"]))
    assert " begins" not in done.stdout and "hunter2" not in done.stdout
    assert [
        path for name in hosts for place in everything for path in (tmp_path / name / place).rglob("*fleetclock*")
    ] == []

    _done, records = run("benchmark", sshd, hosts, tmp_path, **QUICK, timer_bench_languages=["c"])
    assert [bool(records[name]["measurements"]) for name in hosts] == [True, True, False]
    assert (tmp_path / "noexec/var/cache/fleetclock").is_dir() and (
        tmp_path / "read-only/var/tmp/fleetclock-0"
    ).is_dir()
    assert "Give it a folder of its own" in records["nowhere"]["host"]["error"]


def test_a_host_whose_logins_begin_to_fail_fails_its_audit(sshd, tmp_path):
    # With no folder for the probe, the audit goes on to Python, and from then on every login is refused.
    script(tmp_path / "bin/mktemp", "exit 1")
    login = f"""case $* in *python*) touch {tmp_path}/closed ;; esac
if [ -e {tmp_path}/closed ]; then echo This account is not available.; exit 1; fi
PATH={tmp_path}/bin:$PATH exec /bin/sh "$@"
"""
    host = {"ansible_shell_executable": script(tmp_path / "login", login)}

    done, audits = run("audit", sshd, {"closing": host}, tmp_path)

    assert done.returncode != 0
    assert "This account is not available" in audits["closing"]["host"]["error"]


def test_python_on_the_host_sees_the_source_in_use(tmp_path):
    current = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource").read_text().strip()
    (tmp_path / "play.yml").write_text(
        f"""
- hosts: localhost
  gather_facts: false
  tasks:
    - {{fleetclock.timers.timer_inspect: , register: audit}}
    - assert: {{that: audit.sections.host.clocksource.current == '{current}'}}
"""
    )

    done = run_in_clone([BIN / "ansible-playbook", tmp_path / "play.yml"])

    assert done.returncode == 0, done.stdout
