"""The watch on a system whose /usr/local is read-only."""

import pytest

from tests.support.fake_hosts import wait_until
from tests.support.tuning import succeed
from tests.support.watch import samples

pytestmark = pytest.mark.slow
GUEST = "ostree"


def last_success(guest):
    metrics = guest.run("cat /var/lib/prometheus/node-exporter/fleetclock.prom").stdout
    return samples(metrics)["watch_last_success_timestamp_seconds"]


def test_it_is_installed_below_var_runs_by_its_timer_and_is_removed(guest, inventory):
    assert "Read-only" in guest.run("touch /usr/local/file", check=False).stderr

    succeed("watch", inventory)

    first = last_success(guest)
    assert "changed=0" in succeed("watch", inventory).stdout
    guest.run("/var/usrlocal/libexec/fleetclock/watch --verdict")
    wait_until(lambda: last_success(guest) > first, 90, 3)
    succeed("watch", inventory, timer_watch_state="absent")
    assert guest.run("find /etc /var/lib /var/usrlocal -path '*fleetclock*'", check=False).stdout == ""
