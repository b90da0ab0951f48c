"""The soak and the rollback timer, beside a real chrony and a real systemd."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.fake_hosts import said, wait_until
from tests.support.killing import killed_afterwards
from tests.support.lab import current_source
from tests.support.playbooks import playbook_command, run_playbook
from tests.support.tuning import boot_files, succeed

pytestmark = pytest.mark.slow
# A second chronyd serves time on the guest's loopback. With -x it leaves the clock alone, and can be set by hand.
FOLLOW_A_LOCAL_SERVER = """
systemd-run --unit time-server chronyd -d -x 'local stratum 1' manual 'allow 127.0.0.1' 'port 11123' 'cmdport 0' \
    'bindcmdaddress /run/chrony/server.sock' 'pidfile /run/time-server.pid'
printf '%s\\n' 'server 127.0.0.1 port 11123 minpoll 0 maxpoll 0' 'maxslewrate 500' >/etc/chrony/chrony.conf
systemctl restart chrony
chronyc waitsync 60 0.01 0 1
"""
JUMP_THE_SERVER = """chronyc -h /run/chrony/server.sock settime "$(date -d '+5 seconds' '+%b %d, %Y %T')" """


def test_the_timer_outlives_the_login_that_started_it(guest, host, inventory):
    original, files = current_source(guest), boot_files(host)
    variables = {"clocksource_name": "hpet", "clocksource_soak_seconds": 20, "clocksource_rollback_seconds": 30}
    with killed_afterwards(playbook_command("tune", "-i", inventory, **variables)):
        wait_until(lambda: current_source(guest) == "hpet", 300, pause=1)
    # Logins here live in sshd's control group, so this does what logind's KillUserProcesses does at a logout.
    guest.run("systemctl kill --signal=KILL ssh", check=False)
    guest.wait_for_ssh()
    assert guest.run("systemctl show --value -p NRestarts ssh").stdout == "1\n"
    assert current_source(guest) == "hpet"

    wait_until(lambda: current_source(guest) == original, 180, pause=1)
    assert boot_files(host) == files


def test_the_soak_passes_while_chrony_is_in_step_and_fails_when_its_offset_grows(guest, inventory):
    guest.run(FOLLOW_A_LOCAL_SERVER)
    succeed("tune", inventory, clocksource_name="acpi_pm", clocksource_persist="none")
    assert current_source(guest) == "acpi_pm"

    variables = {"clocksource_name": "hpet", "clocksource_persist": "none", "clocksource_soak_seconds": 45}
    with ThreadPoolExecutor() as pool:
        tuning = pool.submit(run_playbook, "tune", "-i", inventory, **variables)
        wait_until(lambda: current_source(guest) == "hpet", 300, pause=1)
        guest.run(JUMP_THE_SERVER)
    assert tuning.result().returncode == 2, said(tuning.result())
    assert "NTP" in said(tuning.result())
    assert current_source(guest) == "acpi_pm"
