"""Profile, compare, tune, profile again. The service and perf are real, and system calls stand in for hpet."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.c_programs import compile_c
from tests.support.fake_hosts import PYTHON, SYSFS, FakeFleet, said
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.sshd import script
from tests.support.workloads import build_order_service

pytestmark = pytest.mark.slow


def slow_source(library, source_file):
    # With frame pointers, as the vDSO has.
    flags = ["-shared", "-fPIC", "-fno-omit-frame-pointer", f"-DSOURCE_FILE={json.dumps(str(source_file))}"]
    return compile_c(["gcc"], [Path(__file__).with_name("slow_source.c")], library, *flags)


@pytest.fixture
def fleet(tmp_path):
    return FakeFleet(tmp_path)


@pytest.fixture
def host(fleet):
    host = fleet.add("orders", offered="tsc hpet")
    host.source = "hpet"
    slow_source(host.root / "slow_source.so", f"/{SYSFS}/current_clocksource")
    host.write("etc/ld.so.preload", "/slow_source.so\n")
    return host


@pytest.fixture
def service(host, tmp_path):
    build_order_service(tmp_path)
    library = slow_source(tmp_path / "slow_source.so", host.root / SYSFS / "current_clocksource")
    command, env = ["java", "-Xmx32m", "-cp", tmp_path, "OrderService"], {**os.environ, "LD_PRELOAD": str(library)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "orders a second" in process.stdout.readline()
            yield process
        finally:
            process.kill()


@pytest.fixture
def profile(host, service, tmp_path):
    """perf needs this machine's kernel, so the profile runs outside the fake host, and sees only its sysfs."""
    mount = shlex.join(["mount", "-o", "bind,ro", str(host.root / SYSFS), f"/{SYSFS}"])
    mounted = shlex.quote(f'{mount} && exec "$@"')
    python = script(tmp_path / "python", f'exec unshare --mount sh -c {mounted} - {PYTHON} "$@"')
    inventory = tmp_path / "profiled.json"
    reached = {"ansible_connection": "local", "ansible_python_interpreter": str(python)}
    inventory.write_text(json.dumps({"all": {"hosts": {"orders": reached}}}))

    def run(run_id):
        place = {"timer_results_dir": tmp_path / "results", "timer_results_run_id": run_id}
        result = run_playbook("profile", "-i", inventory, timer_profile_pid=service.pid, **place)
        assert result.returncode == 0, result.stdout
        return result, host_files(tmp_path / "results" / run_id)["orders"]["profile"]

    return run


def test_the_share_falls_with_a_tune_and_the_estimate_stands_beside_the_gain(fleet, service, profile, tmp_path):
    _, before = profile("before")
    assert before["parts"]["syscall"] > 0.8 * before["clock_cpu_share"]
    assert before["estimate"] is None

    quick = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_max_workers": 1}
    compared = fleet.run("compare", clocksource_compare=["tsc"], timer_results_dir=tmp_path / "results", **quick)
    assert compared.returncode == 0, compared.stdout
    tuned = fleet.run("tune", clocksource_name="tsc")
    assert tuned.returncode == 0, tuned.stdout

    result, after = profile("after")
    was = after["before"]
    assert (was["run"], was["clocksource"], was["estimate"]["clocksource"]) == ("before", "hpet", "tsc")
    assert after["ci_high"] < was["ci_low"]
    assert after["parts"]["syscall"] < 0.01
    assert min(was["cores_regained"], was["estimate"]["cores_regained"]) > 0
    measured, _, estimated = said(result).partition("The estimate was")
    assert f"gives back {was['cores_regained']:.2f} cores" in measured
    assert f"{was['estimate']['cores_regained']:.2f} cores" in estimated
    assert service.poll() is None
