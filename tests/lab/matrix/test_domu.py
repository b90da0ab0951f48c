"""An HVM Xen guest that passes for an EC2 instance."""

import base64
import json

import pytest

from tests.lab.matrix.steps import last_choice, measured, paths
from tests.support.audits import audit_of
from tests.support.lab import current_source
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.tuning import boot_files, booted_with, succeed
from tests.support.workloads import build_order_service

pytestmark = pytest.mark.slow
GUEST = "domu"


@pytest.fixture
def profile_of_orders(guest, inventory, tmp_path):
    """Installs the demonstration service. The function starts it, profiles it and stops it."""
    build_order_service(tmp_path)
    program = base64.b64encode((tmp_path / "OrderService.class").read_bytes()).decode()
    guest.run("base64 -d > /opt/OrderService.class", stdin=program)

    def profile(run_id):
        guest.run("systemd-run --unit orders --collect java -Xmx32m -cp /opt OrderService")
        guest.run("until journalctl -b -u orders | grep -q 'orders a second'; do sleep 2; done")
        where = {"timer_results_dir": tmp_path / "runs", "timer_results_run_id": run_id}
        # Each sample is an interrupt, and in a nested guest the usual rate leaves no time for anything else.
        gently = {"timer_profile_hertz": 19, "timer_profile_seconds": 20}
        print(succeed("profile", inventory, timer_profile_unit="orders", **gently, **where).stdout)
        guest.run("systemctl stop orders")
        return host_files(tmp_path / "runs" / run_id)[GUEST]["profile"]

    return profile


def test_a_java_service_is_moved_from_xen_to_tsc_and_the_way_back_is_a_regression(
    guest, host, inventory, profile_of_orders, tmp_path
):
    runs, files = tmp_path / "runs", boot_files(host)

    def judged(run_id):
        record = measured("benchmark", inventory, runs, timer_results_run_id=run_id)
        print(
            [(row["benchmark"], row["ns_per_call"]["median"]) for row in record["measurements"] if row["threads"] == 1]
        )
        result = run_playbook("regressions", timer_results_dir=runs, timer_results_run_id=run_id)
        print(result.stdout)
        found = json.loads((runs / run_id / "regressions.json").read_text())["regressions"]
        return paths(record), result.returncode, {entry["kind"] for entry in found}

    assert (last_choice(guest), current_source(guest)) == (None, "xen")
    audited = audit_of(inventory, tmp_path)
    print(audited["advice"], audited["findings"])
    assert (audited["host"]["platform"], audited["host"]["cloud"]) == ("xen-hvm", "aws")
    assert (audited["advice"]["action"], audited["advice"]["clocksource"]) == ("switch", "tsc")
    slow = profile_of_orders("profile-on-xen")
    assert slow["parts"]["syscall"] > 0
    assert paths(measured("benchmark", inventory, runs, timer_results_run_id="found")) == {"xen": "syscall"}

    print(succeed("tune", inventory, clocksource_name="auto", clocksource_reboot=True).stdout)
    assert booted_with(host) == ["clocksource=tsc", "fleetclock.trial=tsc"]
    guest.reboot()
    assert (booted_with(host), current_source(guest)) == (["clocksource=tsc"], "tsc")

    fast = profile_of_orders("profile-on-tsc")
    assert fast["ci_high"] < slow["ci_low"]
    assert fast["before"]["cores_regained"] > 0
    assert judged("tuned") == ({"tsc": "vdso"}, 0, set())

    succeed("revert", inventory)
    assert (current_source(guest), boot_files(host)) == ("xen", files)
    taken, status, kinds = judged("reverted")
    assert (taken, status) == ({"xen": "syscall"}, 2)
    assert kinds >= {"clocksource", "syscall"}
