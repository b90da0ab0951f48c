"""How tune and revert end: nothing that goes wrong with their record may fail them."""

import json

from tests.support.changes import write_change_run
from tests.support.playbooks import BIN, run_in_clone
from tests.support.sshd import free_port


def file_runs(tmp_path, *cases):
    role = {"name": "fleetclock.timers.clocksource", "tasks_from": "file_run"}
    tasks = [{"ansible.builtin.include_role": role, "vars": variables} for variables in cases]
    tasks.append({"ansible.builtin.assert": {"that": "timer_results_run is not defined", "quiet": True}})
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    done = run_in_clone([str(BIN / "ansible-playbook"), "-i", "a,b,", "-c", "local", str(tmp_path / "play.yml")])
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("failed=0") == done.stdout.count("rescued=0    ignored=0") == 2
    return " ".join(done.stdout.split())


def section(folder):
    return {"clocksource_run": {"id": folder.id, "path": str(folder.path)}}


def test_filing_is_quiet_and_needs_no_run(tmp_path):
    folder = write_change_run(tmp_path, {"a": {}, "b": {}})
    printed = file_runs(tmp_path, section(folder), {}, {"clocksource_run": None}, {"clocksource_run": {"path": ""}})
    assert {path.name for path in folder.path.glob("[!.]*")} == {"hosts", "report.html", "results.csv"}
    assert not [word for word in ("WARNING", "HOST", "Report:") if word in printed]


def test_all_that_fails_becomes_one_warning(tmp_path):
    folder = write_change_run(tmp_path, {"a": {}, "b": {}})
    (folder.path / "report.html").mkdir()
    broken = {
        "timer_results_s3_url": "{{ nobody_set_this }}",
        "timer_results_influxdb_url": f"http://user:hunter2@127.0.0.1:{free_port()}",
    }
    printed = file_runs(tmp_path, {**section(folder), **broken})
    assert printed.count("[WARNING]") == 1
    assert all(text in printed for text in ("Cannot write", "nobody_set_this", "Cannot reach InfluxDB"))
    assert "hunter2" not in printed
