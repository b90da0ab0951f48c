"""Hosts that vanish or hang, resumes, samples and neighbours."""

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.measurement import key

from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.sshd import Sshd, script, shell_with, unreachable


def benchmark(fleet, hosts, results, **variables):
    inventory = fleet.sshd.inventory(hosts)
    settings = {**fleet.variables, "timer_results_dir": results, "timer_results_run_id": "run", **variables}
    return run_playbook("benchmark", "-i", inventory, **settings), host_files(results / "run")


def measured(records):
    return {name for name, record in records.items() if record["host"]["status"] == "ok" and record["measurements"]}


@pytest.mark.parametrize("size", [8, pytest.param(50, marks=pytest.mark.slow)])
def test_a_resume_visits_only_the_hosts_that_have_reasons(fleet, tmp_path, size):
    names = [f"host{number:02}" for number in range(size)]
    script(tmp_path / "jvm/bin/java", "exec sleep 600")
    faults = {name: unreachable() for name in names[:5]}
    faults[names[5]] = {**shell_with(tmp_path / "sh", f"JAVA_HOME={tmp_path}/jvm"), "timer_bench_timeout": 2}
    first, before = benchmark(fleet, {name: faults.get(name, {}) for name in names}, tmp_path)
    assert first.returncode != 0
    assert measured(before) == set(names[6:])
    assert all(before[name]["host"]["error"] for name in faults)

    # The finished hosts are now out of reach, so any visit to one would show.
    healed = {name: {} if name in faults else unreachable() for name in names}
    second, after = benchmark(fleet, healed, tmp_path, timer_results_resume=True)
    assert second.returncode == 0, second.stdout
    assert measured(after) == set(names)
    assert all(after[name] == before[name] for name in names[6:])
    assert all(record["run"] == before[names[0]]["run"] for record in after.values())
    assert len({len(record["measurements"]) for record in after.values()}) == 1


@pytest.mark.parametrize("sample", [0, 1])
def test_a_resume_that_fails_keeps_what_was_measured(fleet, tmp_path, sample):
    script(tmp_path / "jvm/bin/java", "exec sleep 600")
    hanging = {**shell_with(tmp_path / "sh", f"JAVA_HOME={tmp_path}/jvm"), "timer_bench_timeout": 2}
    resume = {"timer_results_resume": True, "timer_bench_sample": sample}
    _, before = benchmark(fleet, {"db1": hanging}, tmp_path, timer_bench_sample=sample)
    _, after = benchmark(fleet, {"db1": unreachable()}, tmp_path, **resume)
    assert after["db1"]["host"]["status"] == "unreachable"
    assert after["db1"]["measurements"] == before["db1"]["measurements"] != []

    _, healed = benchmark(fleet, {"db1": {}}, tmp_path, **resume)
    identities = [key(row) for row in healed["db1"]["measurements"]]
    assert measured(healed) == {"db1"} and len(set(identities)) == len(identities) > len(before["db1"]["measurements"])


@pytest.mark.slow
def test_a_host_that_never_answers_is_given_up(fleet, tmp_path):
    silent = {"ansible_shell_executable": script(tmp_path / "sh", "exec sleep 200")}
    limits = {"timer_bench_timeout": 1, "timer_bench_lock_seconds": 0}
    finished, records = benchmark(fleet, {"well": {}, "silent": {**silent, **limits}}, tmp_path)
    assert finished.returncode != 0
    assert "silent: measuring, 10 s so far" in finished.stdout
    assert "gave no answer" in records["silent"]["host"]["error"]
    assert measured(records) == {"well"}


@pytest.mark.parametrize(("allowed", "passes"), [(50, True), (49, False)])
def test_a_share_of_hosts_may_vanish(fleet, tmp_path, allowed, passes):
    hosts = {"well": {}, "gone": unreachable()}
    finished, records = benchmark(fleet, hosts, tmp_path, timer_results_max_unreachable_percent=allowed)
    assert (finished.returncode == 0) == passes, finished.stdout
    assert records["gone"]["host"]["status"] == "unreachable"


def test_a_sample_takes_each_type_and_records_the_rest(fleet, tmp_path):
    hosts = {
        f"{kind}{number}": {"instance_type": kind} for kind, count in (("a", 3), ("b", 1)) for number in range(count)
    }
    finished, records = benchmark(fleet, hosts, tmp_path, timer_bench_sample=1)
    assert finished.returncode == 0, finished.stdout
    assert sorted(name[0] for name in measured(records)) == ["a", "b"]
    for name in set(hosts) - measured(records):
        assert records[name]["host"]["kernel"]
        assert "outside the sample" in records[name]["skipped"][0]["reason"]


def test_neighbours_take_turns_while_others_do_not_wait(fleet, tmp_path):
    def host(machine):
        log = tmp_path / f"{machine}.log"
        # Each waits for the other machine to start, which it can do only if the two run side by side.
        wait = f"until [ -e {tmp_path}/a.log ] && [ -e {tmp_path}/b.log ]; do sleep 0.1; done; sleep 1"
        script(
            tmp_path / machine / "bin/java", f"echo in >>{log}; {wait}; echo out >>{log}; cat {fleet.folder}/java.json"
        )
        return {**shell_with(tmp_path / machine / "sh", f"JAVA_HOME={tmp_path / machine}"), "hypervisor": machine}

    hosts = {"a1": host("a"), "a2": host("a"), "a3": host("a"), "b1": host("b")}
    finished, _records = benchmark(fleet, hosts, tmp_path, timer_bench_neighbours="{{ hypervisor }}")
    assert finished.returncode == 0, finished.stdout
    assert (tmp_path / "a.log").read_text().split() == ["in", "out"] * 3


def test_a_host_lost_while_it_is_measured_without_pipelining_is_reported(tmp_path):
    # This shell ends the host's sshd and then its own connection, as a terminated instance would.
    with Sshd(tmp_path / "sshd") as sshd:
        session = f"$(cat /proc/$(cat {sshd.folder}/pid)/task/*/children)"
        vanish = script(tmp_path / "sh", f"kill {session} $(cat {sshd.folder}/pid); rm {sshd.folder}/pid; sleep 2")
        inventory = sshd.inventory({"lost": {"ansible_shell_executable": vanish, "ansible_pipelining": False}})
        settings = {"timer_results_dir": tmp_path, "timer_results_run_id": "run", "timer_bench_languages": ["c"]}
        finished = run_playbook("benchmark", "-i", inventory, **settings)
    assert finished.returncode != 0
    assert host_files(tmp_path / "run")["lost"]["host"]["status"] == "unreachable"
    assert (tmp_path / "run/report.html").exists()
