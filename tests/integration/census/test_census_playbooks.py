"""The census as an operator takes it, on this machine."""

import csv
import subprocess

import pytest

from tests.support.censuses import OLD_LIBRARY, named_copy, unit
from tests.support.conda import conda_package
from tests.support.fake_hosts import FakeFleet, said
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files

# What the old libstdc++ does.
STAND_IN = """#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
long now(void) __asm__("_ZNSt6chrono3_V212steady_clock3nowEv");
long now(void) { struct timespec t; syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &t); return t.tv_nsec; }
"""


@pytest.fixture(params=["stand-in", pytest.param("conda-forge", marks=pytest.mark.slow)])
def old_library(request, tmp_path):
    if request.param == "conda-forge":
        return conda_package(OLD_LIBRARY) / "lib"
    command = ["gcc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libstdc++.so.6"]
    subprocess.run(command, input=STAND_IN, text=True, check=True)
    return tmp_path


def test_an_audit_and_a_profile_give_the_same_remedy_for_an_old_library(service, old_library, tmp_path):
    settings = {"timer_results_dir": tmp_path / "runs", "timer_bench_work_dir": tmp_path / "work"}
    with unit("old", named_copy(service, "old-chrono"), "chrono", 0, LD_LIBRARY_PATH=str(old_library)) as old:
        census = {"timer_bench_census_seconds": 2, "timer_results_host_labels": {"team": "=<ml>"}}
        audited = run_playbook("audit", timer_results_run_id="audit", **census, **settings)
        target = {"timer_profile_pid": old.process.pid, "timer_profile_seconds": 3, "timer_profile_hertz": 997}
        profiled = run_playbook("profile", timer_results_run_id="profile", **target, **settings)

    assert (audited.returncode, profiled.returncode) == (0, 0), audited.stdout + profiled.stdout
    audit, profile = (host_files(tmp_path / "runs" / name)["localhost"] for name in ("audit", "profile"))
    [found] = [one for one in audit["findings"] if one.get("service") == old.name]
    assert found["id"] == "service-misses-vdso"
    assert found["fix"].startswith(f"Replace {old_library}/libstdc++.so.6")
    assert [one["fix"] for one in profile["findings"] if one["id"] == "clock-heavy"] == [found["fix"]]
    assert "Services that miss the vDSO by themselves spend about" in said(audited)
    with (tmp_path / "runs/audit/services.csv").open(newline="") as stream:
        [row] = [row for row in csv.DictReader(stream) if row["service"] == old.name]
    assert (row["programs"], row["cause"], row["host_label_team"]) == ("old-chrono", "library", "'=<ml>")


def test_a_benchmark_takes_one_too(service, tmp_path):
    quick = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_census_seconds": 1}
    with unit("direct", service, "direct", 0) as direct:
        done = run_playbook("benchmark", timer_results_dir=tmp_path, timer_results_run_id="run", **quick)

    assert done.returncode == 0, done.stdout
    assert direct.name in [row["service"] for row in host_files(tmp_path / "run")["localhost"]["census"]]


def test_a_host_that_cannot_have_a_census_keeps_its_audit_and_shows_no_zero(tmp_path):
    fleet = FakeFleet(tmp_path)
    fleet.add("no-tracing")

    done = fleet.run("audit", timer_results_run_id="run", timer_bench_census_seconds=1)

    record = host_files(tmp_path / "results/run")["no-tracing"]
    assert (done.returncode, "audit" in record, "census" in record) == (0, True, False), done.stdout
    assert [skip["what"] for skip in record["skipped"]] == ["census"]
    assert "The census was skipped on 1 host." in said(done) and "found no service" not in said(done)
