"""The weekly job, and the examples that schedule it."""

import json
import re
import subprocess
import sys

import yaml

from tests.support.playbooks import ROOT, run_playbook
from tests.support.runs import host_files
from tests.support.sshd import unreachable

REVIEW = (ROOT / "docs/review.md").read_text()


def test_a_host_that_fails_costs_no_step_and_fails_the_job(tmp_path):
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    group = {
        "hosts": {"a": local, "b": {**local, "timer_bench_census_seconds": 1}, "gone": unreachable()},
        "vars": {"timer_bench_sample": 1},
    }
    (tmp_path / "hosts.json").write_text(json.dumps({"all": group}))
    quick = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_work_dir": tmp_path / "work"}

    done = run_playbook(
        "weekly", "-i", tmp_path / "hosts.json", timer_results_dir=tmp_path, timer_results_run_id="ci-7", **quick
    )

    assert done.returncode == 4, done.stdout
    assert done.stdout.count("Next:") == 1
    audit, benchmark = (host_files(tmp_path / name) for name in ("ci-7-audit", "ci-7"))
    assert [name for name in sorted(audit) if "audit" in audit[name]] == ["a", "b"]
    assert [name for name in sorted(audit) if "census" in audit[name]] == ["a", "b"]
    assert not [record for record in benchmark.values() if "census" in record]
    [measured] = [record for record in benchmark.values() if record["measurements"]]
    assert (measured["run"]["kind"], {row["threads"] for row in measured["measurements"]}) == ("benchmark", {1})
    artifacts = yaml.safe_load(re.search(r"(?s)# \.gitlab-ci\.yml(.*?)```", REVIEW)[1])["clocks"]["artifacts"]
    for path in (*artifacts["paths"], artifacts["reports"]["junit"]):
        assert (tmp_path / path.removeprefix("results/").replace("$CI_JOB_ID", "7")).exists()


def test_systemd_accepts_the_units_of_the_manual(tmp_path):
    units = dict(re.findall(r"(?s)# /etc/systemd/system/(\S+)\n(.*?)```", REVIEW))
    for name, text in units.items():
        (tmp_path / name).write_text(text.replace("/opt/fleetclock", str(ROOT)))

    done = subprocess.run(
        ["systemd-analyze", "verify", *(tmp_path / name for name in units)], capture_output=True, text=True
    )

    assert (len(units), done.returncode) == (2, 0) and "fleetclock" not in done.stderr
