"""One run over SSH, in which most hosts go wrong in a way of their own."""

import fcntl
import os
import subprocess

import pytest

from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.sshd import script, shell_in_namespace, shell_with, unreachable

ODD_NAMES = ["fe80::1", "a/b", "<b>x</b>", "../../up"]


def with_java(folder, body):
    script(folder / "bin/java", body)
    return {"timer_bench_languages": ["java"], **shell_with(folder / "sh", f"JAVA_HOME={folder}")}


def on_tmpfs(folder, options):
    """A host whose work folder is a mount in a namespace of its own, which ends with it."""
    (folder / "work").mkdir(parents=True)
    shell = shell_in_namespace(
        folder / "sh", f"mount -t tmpfs -o {options} none {folder}/work && mkdir -m 700 {folder}/work/programs-0"
    )
    return {**shell, "timer_bench_work_dir": folder / "work"}


@pytest.fixture(scope="module")
def run(sshd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    without_java = shell_with(folder / "no-java", "JAVA_HOME= PATH=/nowhere")
    (folder / "locked/programs-54321").mkdir(parents=True)
    hosts = {
        "no-java": {**without_java, "timer_bench_languages": ["c", "java"], "instance_type": "m5.large"},
        **{name: {**without_java, "timer_bench_languages": ["java"]} for name in ODD_NAMES},
        "gone": unreachable(),
        "no-python": {"ansible_python_interpreter": "/nowhere/python3", "timer_bench_languages": ["c"]},
        "noexec": on_tmpfs(folder / "noexec", "noexec"),
        "full": on_tmpfs(folder / "full", "size=4k"),
        "hangs": {**with_java(folder / "hangs", f"echo $$ >{folder}/pid; exec sleep 300"), "timer_bench_timeout": 2},
        "killed": {**with_java(folder / "killed", "kill -9 $$"), "timer_bench_languages": ["c", "java"]},
        "locked": {"timer_bench_work_dir": folder / "locked", "timer_bench_lock_seconds": 1},
    }
    lock = os.open(folder / "locked", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    settings = {"timer_bench_profile": "smoke", "timer_results_dir": folder / "results", "timer_results_run_id": "run"}
    finished = run_playbook("benchmark", "-i", sshd.inventory(hosts), timer_bench_max_workers=1, **settings)
    os.close(lock)
    return finished, folder, host_files(folder / "results/run")


def test_the_report_is_written_and_the_playbook_fails(run):
    finished, folder, records = run
    assert finished.returncode != 0
    assert len(records) == 12
    assert (folder / "results/run/report.html").exists()


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("gone", "unreachable", "Connection refused"),
        ("noexec", "failed", "is mounted noexec"),
        ("full", "failed", "is full"),
        ("hangs", "failed", "time limit of 2 s"),
        ("killed", "failed", "killed by SIGKILL"),
        ("locked", "failed", "Another benchmark"),
    ],
)
def test_each_fault_is_in_its_hosts_file(run, name, status, words):
    host = run[2][name]["host"]
    assert host["status"] == status
    assert words in host["error"]


def test_a_hung_program_is_not_left_running(run):
    # init may not have collected it yet.
    state = subprocess.run(["ps", "-o", "state=", (run[1] / "pid").read_text().strip()], capture_output=True)
    assert state.stdout.strip() in (b"", b"Z")


@pytest.mark.parametrize("name", ["no-java", "no-python", "killed"])
def test_c_results_stand_without_java_or_python(run, name):
    assert {row["language"] for row in run[2][name]["measurements"]} == {"c"}


def test_missing_java_is_a_skip_with_its_reason(run):
    record = run[2]["no-java"]
    assert (record["host"]["status"], record["host"]["instance_type"]) == ("ok", "m5.large")
    assert any(skip["what"] == "java" and "no java on PATH" in skip["reason"] for skip in record["skipped"])


def test_odd_names_stay_inside_the_folder_and_stay_text(run):
    _finished, folder, records = run
    assert [records[name]["host"]["status"] for name in ODD_NAMES] == ["ok"] * len(ODD_NAMES)
    assert {path.parent for path in folder.rglob("[!.]*.json")} == {folder / "results/run/hosts"}
    page = (folder / "results/run/report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>x</b>" not in page


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"timer_bench_profile": "smok"}, "smoke, default, full"),
        ({"timer_bench_languages": ["c", "jaav"]}, "jaav"),
    ],
)
def test_one_hosts_mistake_stops_the_run_before_any_connection(sshd, tmp_path, mistake, words):
    sshd.hang_up()
    logins = (sshd.folder / "log").read_text().count("Accepted")
    inventory = sshd.inventory({"right": {}, "wrong": mistake}, "mistake.json")
    finished = run_playbook("benchmark", "-i", inventory, timer_results_dir=tmp_path)
    assert finished.returncode != 0
    assert words in " ".join(finished.stdout.split())
    assert (sshd.folder / "log").read_text().count("Accepted") == logins
    assert list(tmp_path.iterdir()) == []
