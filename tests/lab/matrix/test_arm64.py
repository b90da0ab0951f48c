import json

import pytest

from tests.lab.matrix.steps import (
    assert_census_names_the_caller,
    assert_vvar_timers_keep_time,
    measured,
    paths,
    watch_figures,
)
from tests.support.audits import alarms, audit_of
from tests.support.fake_hosts import said
from tests.support.lab import offered_sources
from tests.support.playbooks import run_playbook
from tests.support.tuning import SMOKE, succeed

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


def test_a_census_names_the_program_that_calls_the_kernel(guest, inventory, tmp_path):
    assert_census_names_the_caller(guest, inventory, tmp_path, "aarch64")


def test_qualify_reboots_it_and_names_the_architected_counter(guest, inventory, tmp_path):
    boot = guest.boot_id()
    variables = {**SMOKE, "timer_results_dir": tmp_path, "timer_results_instance_type": "m7g.large"}
    succeed("qualify", inventory, clocksource_disposable=True, timeout=1200, **variables)

    (entry,) = json.loads((tmp_path / "run/qualification.json").read_text())["types"]
    assert (entry["verdict"], entry["bake"], entry["auto_agrees"]) == ("pass", "arch_sys_counter", True), entry
    assert entry["cost_ns"] > 0 and guest.boot_id() != boot


def test_the_watch_installs_a_check_that_runs_here(guest, inventory, tmp_path):
    refused = run_playbook("watch", "-i", inventory)
    assert refused.returncode == 2 and "neither systemd nor /etc/cron.d" in said(refused)

    # No cron reads it, so the figures are those of the playbook's own check.
    guest.run("mkdir /etc/cron.d")
    succeed("watch", inventory)
    figures = watch_figures(guest)
    assert (figures["clocksource_info"]["current"], figures["clock_read_enters_kernel"]) == ("arch_sys_counter", 0)
    assert alarms(audit_of(inventory, tmp_path)) == {}

    succeed("watch", inventory, timer_watch_state="absent")
    assert guest.run("find /etc /usr /var/lib -path '*fleetclock*' -o -path '*prometheus*'").stdout == ""
