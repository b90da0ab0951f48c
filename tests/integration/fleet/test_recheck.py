"""The weekly job measures its suspects again before it accuses them."""

import copy
import json

from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.sshd import unreachable
from tests.support.synthetic import run_record

# What each host costs in the earlier runs and in the judged one, against what it costs when it is visited.
FACTORS = {"steady": (1, 1), "disturbed": (1, 1.7), "slowed": (0.6, 1), "vanished": (1, 1.7)}


def write_runs(results, measured):
    for day in range(7):
        run = run_record(day, profile="smoke", kind="benchmark")
        (results / run["id"] / "hosts").mkdir(parents=True)
        for name, factors in FACTORS.items():
            record = {**copy.deepcopy(measured), "run": run}
            record["host"].update(name=name, instance_type=name, instance_id=None)
            for row in record["measurements"]:
                row.pop("weak", None)
                row["ns_per_call"]["median"] *= factors[day == 6]
            (results / run["id"] / f"hosts/{name}.json").write_text(json.dumps(record))
    return results / run["id"]


def test_only_suspects_are_visited_and_only_those_that_stay_slow_fail(fleet, tmp_path):
    variables = {**fleet.variables, "timer_results_dir": tmp_path / "real", "timer_results_run_id": "run"}
    run_playbook("benchmark", "-i", fleet.sshd.inventory({"one": {}}), timer_bench_languages=["c"], **variables)
    run = write_runs(tmp_path / "results", host_files(tmp_path / "real/run")["one"])
    first = host_files(run)
    hosts = {name: {"instance_type": name} for name in FACTORS}
    inventory = fleet.sshd.inventory({**hosts, "steady": unreachable(), "vanished": unreachable()})
    variables = {"timer_bench_cache_dir": fleet.variables["timer_bench_cache_dir"], "timer_results_dir": run.parent}

    pretended = run_playbook("recheck", "-i", inventory, "--check", **variables)
    assert "Would measure 3 suspects again" in pretended.stdout, pretended.stdout
    assert [path.name for path in run.iterdir()] == ["hosts"]

    done = run_playbook("recheck", "-i", inventory, **variables)
    verdicts = json.loads((run / "regressions.json").read_text())
    assert done.returncode == 2 and "vanished was not measured again" in done.stdout, done.stdout
    assert ({entry["host"] for entry in verdicts["regressions"]}, verdicts["cleared"]) == (
        {"slowed", "vanished"},
        ["disturbed"],
    )
    visits = [host_files(folder) for folder in sorted(run.glob("again/*"))]
    assert [sorted(visit) for visit in visits] == [["disturbed", "slowed", "vanished"]] + [["slowed"]] * 3
    again = visits[0]["slowed"]
    assert (again["run"]["profile"], {row["language"] for row in again["measurements"]}) == ("smoke", {"c"})
    assert host_files(run) == first
