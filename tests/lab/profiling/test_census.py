"""A census on a slow source, and on a kernel that refuses one."""

import pytest

from tests.support.audits import alarms, audit_of
from tests.support.censuses import census_and_tune
from tests.support.workloads import start_order_service

pytestmark = pytest.mark.slow


def test_an_audit_finds_the_service_that_pays_and_a_tune_says_what_it_won(guest, inventory, tmp_path):
    start_order_service(guest, tmp_path)
    guest.run("umount /sys/kernel/tracing")
    mounts = guest.run("cat /proc/mounts").stdout.count("tracefs")

    audit, change, measured = census_and_tune(guest, inventory, tmp_path)

    row = audit["census"][0]
    assert (row["service"], row["programs"], row["cause"]) == ("orders.service", ["java"], "source")
    assert "service-pays-for-source" in alarms(audit)
    assert change["cost_after_ns"] < change["cost_before_ns"] / 2
    # How close they are depends on the emulator's share of this machine. `make perf` measures it.
    assert min(row["cores_regained"], change["cores_won"]) > measured / 10 > 0
    assert guest.run("cat /proc/mounts").stdout.count("tracefs") == mounts


def test_under_lockdown_it_is_skipped_with_the_reason(guest, inventory, tmp_path):
    guest.run("systemctl stop orders; echo confidentiality > /sys/kernel/security/lockdown")

    record = audit_of(inventory, tmp_path, timer_bench_census_seconds=1)

    assert "census" not in record
    assert record["skipped"] == [{"what": "census", "reason": "the kernel is locked down, and allows no tracing"}]
