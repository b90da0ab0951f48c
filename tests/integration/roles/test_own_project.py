"""The roles among a user's own tasks: check mode, tags, two plays, and an InfluxDB that fails."""

import json
import sys

import pytest

from tests.support.influxdb import scripted_server
from tests.support.playbooks import BIN, run_in_clone
from tests.support.runs import host_files, run_folders

AFTERWARDS = {"ansible.builtin.debug": {"msg": "went on with {{ inventory_hostname }}"}, "tags": ["mine"]}


def role(name, entry_point="main", **keywords):
    return {"ansible.builtin.import_role": {"name": f"fleetclock.timers.{name}", "tasks_from": entry_point}, **keywords}


def play(hosts, *tasks):
    return {"hosts": hosts, "gather_facts": False, "tasks": list(tasks)}


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def run_plays(tmp_path, results):
    def run(plays, *arguments, **variables):
        (tmp_path / "site.yml").write_text(json.dumps(plays))
        (tmp_path / "hosts.ini").write_text("[db]\ndb1\n[web]\nweb1\n")
        settings = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "timer_results_dir": str(results),
            "timer_bench_profile": "smoke",
            "timer_bench_languages": ["c"],
            "timer_bench_max_workers": 1,
            **variables,
        }
        inventory = ("-i", tmp_path / "hosts.ini", "--forks", "1")
        command = [BIN / "ansible-playbook", *inventory, tmp_path / "site.yml", "-e", json.dumps(settings)]
        return run_in_clone([*command, *arguments])

    return run


def test_check_mode_writes_and_sends_nothing(run_plays, results):
    tasks = [role("clocksource", "audit"), role("timer_bench"), role("timer_results", "regressions")]
    with scripted_server(lambda _request: (204,)) as (url, requests):
        plays = [play("db", *tasks, role("timer_results", "publish"), AFTERWARDS)]
        done = run_plays(plays, "--check", timer_results_influxdb_url=url)
    assert done.returncode == 0 and "went on with db1" in done.stdout, done.stdout
    assert (requests, results.exists()) == ([], False)


def test_a_tag_takes_a_role_whole_or_not_at_all(run_plays, results):
    plays = [play("db", role("clocksource", "audit", tags=["clock"]), AFTERWARDS)]
    mine = run_plays(plays, "--tags", "mine")
    assert mine.returncode == 0 and "went on" in mine.stdout and not results.exists(), mine.stdout

    with scripted_server(lambda _request: (204,)) as (url, requests):
        clock = run_plays(plays, "--tags", "clock", timer_results_influxdb_url=url)
    assert clock.returncode == 0 and "went on" not in clock.stdout, clock.stdout
    (run,) = run_folders(results)
    assert (run / "report.html").exists()
    assert any("host=db1" in request.body for request in requests)


def test_the_runs_of_two_plays_are_both_judged(run_plays, results):
    plays = [play(group, role("timer_bench")) for group in ("db", "web")]
    done = run_plays([*plays, play("all", role("timer_results", "regressions"))])
    assert done.returncode == 0, done.stdout
    judged = {name: (run / "regressions.json").exists() for run in run_folders(results) for name in host_files(run)}
    assert judged == {"db1": True, "web1": True}


@pytest.mark.parametrize(("must", "status"), [(False, 0), (True, 2)])
def test_a_failing_influxdb_ends_the_play_only_if_that_is_asked_for(run_plays, results, must, status):
    with scripted_server(lambda _request: (401, {"message": "unauthorized"})) as (url, _requests):
        plays = [play("all", role("clocksource", "audit"), AFTERWARDS)]
        done = run_plays(plays, timer_results_influxdb_url=url, timer_results_must_publish=must)
    assert done.returncode == status and "401" in done.stdout, done.stdout
    assert done.stdout.count("went on with") == (0 if must else 2)
    assert set(host_files(run_folders(results)[0])) == {"db1", "web1"}
