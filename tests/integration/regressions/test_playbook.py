"""The regressions playbook, as a pipeline runs it."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.influxdb import running_influxdb
from tests.support.playbooks import run_playbook
from tests.support.synthetic import changed, fleet, write_history

HOSTS = fleet(3, types=1)
ONE_SLOW = changed(HOSTS[:1], slowdown=1.5, kernel="6.8.0") + HOSTS[1:]


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


def test_a_regression_is_written_reported_and_published_before_the_playbook_fails(tmp_path, results):
    run = write_history(results, [HOSTS] * 4 + [ONE_SLOW])[-1]
    with running_influxdb(tmp_path / "influxdb") as influxdb:
        database = influxdb.new_database()
        done = run_playbook(
            "regressions",
            timer_results_dir=results,
            timer_results_influxdb_url=influxdb.url,
            timer_results_influxdb_bucket=database,
        )
        published = influxdb.rows("SELECT * FROM timer_regression", database)
    (entry,) = json.loads((run / "regressions.json").read_text())["regressions"]
    assert done.returncode == 2
    assert entry["message"] in done.stdout
    assert [(row["host"], row["message"]) for row in published] == [("host0000", entry["message"])]
    assert ElementTree.parse(run / "regressions.xml").find("testsuite").get("failures") == "1"

    (run / "report.html").unlink()
    run_playbook("report", timer_results_dir=results)
    assert "1 regression in 1 host." in (run / "report.html").read_text()


def test_it_contacts_no_host_and_works_under_a_limit(tmp_path, results):
    run = write_history(results, [HOSTS] * 4 + [ONE_SLOW])[-1]
    inventory, accepted = tmp_path / "hosts.ini", tmp_path / "accepted.yml"
    inventory.write_text("a\nb\nc\n[all:vars]\nansible_ssh_executable=/bin/false\nansible_become=true\n")
    accepted.write_text(f"- host: host0000\n  first_bad_run: {run.name}\n  reason: Mitigations\n")
    done = run_playbook(
        "regressions",
        *("-i", inventory, "--limit", "b,c"),
        timer_results_dir=results,
        timer_results_acknowledgements=accepted,
        timer_results_strict=True,
    )
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("No regressions in 3 hosts.") == 1


@pytest.mark.parametrize(("strict", "code"), [("false", 0), ("true", 2)])
def test_only_a_strict_gate_fails_without_a_baseline_and_check_mode_writes_nothing(results, strict, code):
    (run,) = write_history(results, [HOSTS])
    done = run_playbook("regressions", "--check", "-e", f"timer_results_strict={strict}", timer_results_dir=results)
    assert (done.returncode, "the check is inconclusive" in done.stdout) == (code, True)
    assert [path.name for path in run.iterdir()] == ["hosts"]
