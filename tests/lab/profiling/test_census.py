"""A census on a slow source, held against a profile and a tune, and on kernels that refuse one."""

import pytest

from tests.lab.profiling.test_walk_through import orders, profile  # noqa: F401
from tests.support.audits import alarms, audit_of
from tests.support.fake_hosts import said
from tests.support.lab import CLOCKSOURCE
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.tuning import succeed

pytestmark = pytest.mark.slow


@pytest.mark.usefixtures("orders")
def test_the_gain_that_an_audit_promises_is_within_a_third_of_what_a_profile_measures(guest, inventory, tmp_path):
    guest.run(f"umount /sys/kernel/tracing; echo hpet > {CLOCKSOURCE}/current_clocksource")
    mounts, settings = guest.run("cat /proc/mounts").stdout.count("tracefs"), {"timer_results_dir": tmp_path}
    audited = run_playbook(
        "audit", "-i", inventory, timer_results_run_id="audit", timer_bench_census_seconds=5, **settings
    )
    print(audited.stdout)
    audit = host_files(tmp_path / "audit")["grub"]
    assert guest.run("cat /proc/mounts").stdout.count("tracefs") == mounts
    profile(inventory, tmp_path, "before", timer_profile_unit="orders")

    # QEMU's TSC gains time while two CPUs read it, and is then rightly refused.
    guest.run("systemctl freeze orders")
    tuned = succeed("tune", inventory, clocksource_name="tsc", clocksource_persist="none", **settings)
    guest.run("systemctl thaw orders")
    _, after = profile(inventory, tmp_path, "after", timer_profile_unit="orders")

    row, measured = audit["census"][0], after["profile"]["before"]["cores_regained"]
    change = host_files(next(tmp_path.glob("*-tune")))["grub"]["change"]
    print(tuned.stdout, row, audit["census_summary"], change, measured, sep="\n")
    assert (row["service"], row["programs"], row["cause"]) == ("orders.service", ["java"], "source")
    assert "service-pays-for-source" in alarms(audit)
    assert row["cores_regained"] == pytest.approx(measured, rel=1 / 3)
    assert change["cost_after_ns"] < change["cost_before_ns"] / 2
    assert change["cores_won"] == pytest.approx(measured, rel=1 / 3)
    assert "That won about" in said(tuned)


def test_under_lockdown_it_is_skipped_with_the_reason(guest, inventory, tmp_path):
    guest.run("systemctl stop orders; echo confidentiality > /sys/kernel/security/lockdown")

    record = audit_of(inventory, tmp_path, timer_bench_census_seconds=1)

    assert "census" not in record
    assert record["skipped"] == [{"what": "census", "reason": "the kernel is locked down, and allows no tracing"}]
