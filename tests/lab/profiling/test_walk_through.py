"""The walk-through of docs/profiling.md, and the faults that need a kernel whose settings we may change."""

import pytest

from lab.inventory import write_inventory
from tests.support.fake_hosts import said
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.tuning import succeed
from tests.support.workloads import start_order_service

pytestmark = pytest.mark.slow
LEFT_BEHIND = "sysctl kernel.perf_event_paranoid kernel.kptr_restrict; ls -d /root/.debug /tmp/perf* /root/perf*; true"


@pytest.fixture(scope="module")
def orders(guest, tmp_path_factory):
    start_order_service(guest, tmp_path_factory.mktemp("demo"))
    return "orders"


def profile(inventory, results, run_id, **variables):
    variables = {"timer_profile_seconds": 10, "timer_results_dir": results, **variables}
    result = run_playbook("profile", "-i", inventory, timer_results_run_id=run_id, **variables)
    print(result.stdout)
    return result, host_files(results / run_id)["grub"]


def test_the_share_falls_with_a_tune_and_the_estimate_stands_beside_the_gain(guest, inventory, orders, tmp_path):
    found = guest.run(LEFT_BEHIND).stdout
    guest.run("echo hpet > /sys/devices/system/clocksource/clocksource0/current_clocksource")
    _, before = profile(inventory, tmp_path, "before", timer_profile_unit=orders)
    assert before["profile"]["clock_cpu_share"] > 0.5
    assert before["profile"]["parts"]["syscall"] > 0.4
    assert before["profile"]["syscalls_per_second"] > 1000

    quick = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_bench_max_workers": 1}
    # QEMU's TSC gains time while two CPUs read it, and is then rightly refused.
    guest.run(f"systemctl freeze {orders}")
    try:
        succeed("compare", inventory, clocksource_compare=["tsc"], timer_results_dir=tmp_path, **quick)
        succeed("tune", inventory, clocksource_name="tsc", clocksource_persist="none")
    finally:
        guest.run(f"systemctl thaw {orders}")
    result, after = profile(inventory, tmp_path, "after", timer_profile_unit=orders)
    print(guest.run("journalctl -u orders -o cat").stdout)

    was = after["profile"]["before"]
    assert after["profile"]["ci_high"] < was["ci_low"]
    assert after["profile"]["syscalls_per_second"] < before["profile"]["syscalls_per_second"] / 100
    assert f"gives back {was['cores_regained']:.2f} cores" in said(result)
    assert f"{was['estimate']['cores_regained']:.2f} cores" in said(result).partition("The estimate was")[2]
    assert guest.run(LEFT_BEHIND).stdout == found
    assert guest.run("systemctl show -p NRestarts -p SubState orders").stdout.split() == [
        "NRestarts=0",
        "SubState=running",
    ]


def test_hidden_kernel_symbols_still_give_the_share_of_the_whole_host(guest, orders, tmp_path):
    inventory = write_inventory(tmp_path / "hosts.yml", {"grub": guest}, {"grub": {"ansible_user": "operator1"}})
    guest.run("echo hpet > /sys/devices/system/clocksource/clocksource0/current_clocksource")
    guest.run("sysctl kernel.kptr_restrict=2")
    _, record = profile(inventory, tmp_path, "run", timer_profile_seconds=5)

    assert record["profile"]["clock_cpu_share"] > 0.4
    assert "kernel function names" in [skip["what"] for skip in record["skipped"]]


def test_a_unit_that_does_not_exist_is_named(inventory, tmp_path):
    result, record = profile(inventory, tmp_path, "run", timer_profile_unit="odrers")

    assert result.returncode != 0
    assert "There is no unit odrers" in record["host"]["error"]
