import pytest

from tests.lab.matrix.steps import assert_vvar_timers_keep_time, measured, paths
from tests.support.audits import alarms, audit_of
from tests.support.lab import offered_sources

pytestmark = pytest.mark.slow
GUEST = "arm64"


def test_audit_keeps_the_architected_counter(guest, inventory, tmp_path):
    assert (guest.run("uname -m").stdout, offered_sources(guest)) == ("aarch64\n", {"arch_sys_counter"})
    record = audit_of(inventory, tmp_path)
    assert (record["advice"]["action"], record["advice"]["clocksource"]) == ("keep", "arch_sys_counter")
    assert (record["audit"]["path"], alarms(record)) == ("vdso", {})


def test_benchmark_measures_in_c_and_java(inventory, tmp_path):
    record = measured("benchmark", inventory, tmp_path, timer_bench_languages=["c", "java"])
    assert paths(record) == {"arch_sys_counter": "vdso"}
    assert {row["language"] for row in record["measurements"]} >= {"c", "java"}, record["skipped"]
    assert_vvar_timers_keep_time(record, "arch_sys_counter")
