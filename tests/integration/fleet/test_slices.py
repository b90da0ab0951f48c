"""Slices of one run, under ansible-runner and through a real bucket."""

import csv
import json
import shutil
import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.measurement import key

from tests.support import seaweedfs
from tests.support.playbooks import BIN, ROOT, environment, run_playbook
from tests.support.runs import host_files, run_folders
from tests.support.sshd import free_port


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with seaweedfs.running_seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as url:
        yield url


def start_job(folder, playbook, inventory, variables, *options):
    """As AWX does it: a fresh copy of the project, which is all the disk that the job has."""
    shutil.copytree(ROOT / "runner", folder)
    shutil.copy(inventory, folder / "inventory/hosts.yml")
    (folder / "env/extravars").write_text(json.dumps(variables, default=str))
    return subprocess.Popen(
        [BIN / "ansible-runner", "run", folder, "-p", playbook, *options],
        env=environment(ANSIBLE_COLLECTIONS_PATH=ROOT / ".collections", **seaweedfs.AWS_ENVIRONMENT),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(*jobs):
    for job in jobs:
        output = job.communicate(timeout=300)[0]
        assert job.returncode == 0, output


def measurements(records):
    return {(name, key(row)) for name, record in records.items() for row in record["measurements"]}


def test_slices_that_share_a_folder_make_one_run_and_never_overwrite(fleet, tmp_path):
    inventory = fleet.sshd.inventory(2)
    settings = {**fleet.variables, "timer_results_dir": tmp_path / "results", "awx_workflow_job_id": 7}
    finish(
        *(
            start_job(tmp_path / name, "slice.yml", inventory, settings, "--limit", name)
            for name in ("host000", "host001")
        )
    )
    records = host_files(tmp_path / "results/awx-7")
    assert records["host000"]["run"] == records["host001"]["run"]
    again = start_job(tmp_path / "again", "slice.yml", inventory, settings, "--limit", "host000")
    assert "never overwritten" in " ".join(again.communicate(timeout=300)[0].split())
    assert host_files(tmp_path / "results/awx-7") == records


@pytest.mark.slow
def test_two_slices_make_one_run_and_a_third_job_finds_their_history(fleet, endpoint, tmp_path):
    inventory = fleet.sshd.inventory(4)
    bucket = {"timer_results_s3_url": f"s3://{seaweedfs.BUCKET}/ops team", "timer_results_s3_endpoint": endpoint}
    settings = {**fleet.variables, **bucket}
    whole = run_playbook(
        "benchmark", "-i", inventory, env=seaweedfs.AWS_ENVIRONMENT, timer_results_dir=tmp_path / "whole", **settings
    )
    assert whole.returncode == 0, whole.stdout
    (earlier,) = run_folders(tmp_path / "whole")

    sliced = {**settings, "timer_results_run_id": "sliced"}
    limits = {"a": "host000,host002", "b": "host001,host003"}
    finish(
        *(
            start_job(tmp_path / name, "slice.yml", inventory, sliced, "--limit", limit)
            for name, limit in limits.items()
        )
    )
    finish(
        start_job(tmp_path / "review", "review.yml", inventory, {**bucket, "timer_results_baseline_run": earlier.name})
    )

    results = tmp_path / "review/project/results"
    merged = host_files(results / "sliced")
    assert measurements(merged) == measurements(host_files(earlier))
    assert len({json.dumps(record["run"]) for record in merged.values()}) == 1
    assert host_files(results / earlier.name) == host_files(earlier)
    assert json.loads((results / "sliced/regressions.json").read_text())["run"]["id"] == "sliced"
    with (results / "sliced/results.csv").open(newline="") as stream:
        assert {row["host"] for row in csv.DictReader(stream)} == set(merged)

    taken = run_playbook(
        "benchmark", "-i", inventory, env=seaweedfs.AWS_ENVIRONMENT, timer_results_dir=tmp_path / "other", **sliced
    )
    assert taken.returncode != 0
    assert "exists already" in " ".join(taken.stdout.split())


@pytest.mark.slow
def test_wrong_credentials_are_named_and_never_shown(endpoint, tmp_path):
    wrong = {**seaweedfs.AWS_ENVIRONMENT, "AWS_SECRET_ACCESS_KEY": "a-wrong-secret"}
    bucket = {"timer_results_s3_url": f"s3://{seaweedfs.BUCKET}", "timer_results_s3_endpoint": endpoint}
    finished = run_playbook("sync", "-vvv", env=wrong, timer_results_dir=tmp_path, **bucket)
    assert finished.returncode != 0
    assert "AWS credentials" in " ".join(finished.stdout.split())
    assert "a-wrong-secret" not in finished.stdout


def test_a_bucket_that_is_down_stops_the_run_before_it_measures(fleet, tmp_path):
    bucket = {"timer_results_s3_url": "s3://fleet", "timer_results_s3_endpoint": f"http://127.0.0.1:{free_port()}"}
    finished = run_playbook(
        "benchmark", env=seaweedfs.AWS_ENVIRONMENT, timer_results_dir=tmp_path, **fleet.variables, **bucket
    )
    assert finished.returncode != 0
    assert "Cannot use s3://fleet/" in " ".join(finished.stdout.split())
    assert list(tmp_path.iterdir()) == []
