"""Settings as real plays see them: each host's own, checked before any host is touched."""

import json
import os

from tests.support.fake_hosts import FakeFleet
from tests.support.playbooks import BIN, run_in_clone, run_playbook
from tests.support.runs import host_files
from tests.support.synthetic import fleet, write_run


def said(finished):
    return " ".join(finished.stdout.split())


def run_play(inventory, tasks, env=None, **keywords):
    play = inventory.with_name("site.yml")
    play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}]))
    return run_in_clone([BIN / "ansible-playbook", "-i", inventory, play], env=env)


def test_one_hosts_slip_stops_every_host_of_every_batch(inventory):
    hosts = inventory(web1={}, web2={}, db1={"clocksource_batchmax": 1, "clocksource_hold_seconds": "{{ 5 }}m"})
    check = {"fleetclock.timers.timer_settings": {}, "run_once": True}
    finished = run_play(hosts, [check, {"debug": {"msg": "went ahead"}}], serial=2)
    assert finished.returncode != 0
    assert "Write clocksource_batch_max" in said(finished)
    assert "clocksource_hold_seconds is '5m' for db1" in said(finished)
    assert "msg: went ahead" not in finished.stdout


def test_a_playbook_that_changes_hosts_refuses_a_near_name(inventory):
    finished = run_playbook("monitoring", "-i", inventory(one={"timer_monitoring_retention_day": 30}))
    assert finished.returncode != 0
    assert "Write timer_monitoring_retention_days" in said(finished)


def test_a_sample_that_is_no_number_loads_no_host(inventory, tmp_path):
    hosts = inventory(one={}, two={"timer_bench_sample": "10%"}, three={"timer_bench_sample": "three"})
    finished = run_playbook("benchmark", "-i", hosts)
    assert finished.returncode != 0
    assert "timer_bench_sample is '10%' for two" in said(finished)
    assert "timer_bench_sample is 'three' for three" in said(finished)
    assert not (tmp_path / "results").exists()


def test_each_host_has_its_own_sample_and_a_users_variable_one_warning(inventory, tmp_path):
    sampled = {"timer_bench_sample": 1, "timer_bench_owner": "dba"}
    finished = run_playbook("benchmark", "-i", inventory(web1={}, db1=sampled, db2=sampled))
    assert finished.returncode == 0, finished.stdout
    measured = [name for name, record in host_files(tmp_path / "results/run").items() if record["measurements"]]
    assert sorted(name[:-1] for name in measured) == ["db", "web"]
    assert said(finished).count("timer_bench_owner") == 1


def test_the_weekly_job_fails_each_host_by_its_own_limits(tmp_path):
    hosts = FakeFleet(tmp_path)
    hosts.add("lenient", offered="hpet", timer_results_max_unreachable_percent=100)
    hosts.add("strict", offered="hpet", timer_results_fail_on="warning")
    hosts.add("spot", timer_results_max_unreachable_percent=100).write("vanished", "")
    hosts.add("database").write("vanished", "")
    finished = hosts.run(
        "weekly", timer_bench_census_seconds=0, timer_bench_profile="smoke", timer_bench_languages=["c"]
    )
    lost = {line.split()[1] for line in finished.stdout.splitlines() if line.startswith("fatal: ")}
    assert lost == {"[strict]:", "[database]:"}, finished.stdout


def test_hosts_that_do_not_keep_in_step_open_no_run(inventory, tmp_path):
    audit = {"import_role": {"name": "fleetclock.timers.clocksource", "tasks_from": "audit"}}
    finished = run_play(inventory(one={}, two={}), [audit], strategy="free")
    assert (finished.returncode, (tmp_path / "results").exists()) == (2, False)
    assert "Use strategy: linear" in said(finished)


def test_a_gate_does_not_drop_a_later_hosts_strictness(inventory):
    finished = run_playbook("regressions", "-i", inventory(web1={}, db1={"timer_results_strict": True}))
    assert finished.returncode != 0
    assert "timer_results_strict is False for web1; True for db1." in said(finished)


def test_a_later_hosts_earlier_profile_is_looked_up(inventory, tmp_path):
    benchmark = write_run(tmp_path / "results", fleet(1))
    quick = {"timer_profile_seconds": 1, "timer_profile_become": False, "timer_profile_pid": os.getpid()}
    hosts = inventory(web1=quick, db1={**quick, "timer_profile_before": benchmark.name})
    assert f"The run {benchmark.name} is not a profile" in said(run_playbook("profile", "-i", hosts))


def test_a_short_yes_is_not_read_as_no(inventory, tmp_path):
    settings = {
        "timer_monitoring_influxdb": "unmanaged",
        "timer_monitoring_influxdb_url": "http://127.0.0.1:1",
        "timer_monitoring_grafana": "y",
        "timer_monitoring_grafana_dir": str(tmp_path / "absent"),
        "ansible_become": False,
    }
    assert "the role does not install Grafana" in said(run_playbook("monitoring", "-i", inventory(one=settings)))


def test_a_role_that_runs_twice_makes_two_runs_and_no_warning(inventory, tmp_path):
    audit = {"include_role": {"name": "fleetclock.timers.clocksource", "tasks_from": "audit"}}
    finished = run_play(inventory(one={"timer_results_run_id": ""}), [audit, audit])
    assert finished.returncode == 0 and "WARNING" not in finished.stdout, finished.stdout
    assert len(list(tmp_path.glob("results/*/report.html"))) == 2
