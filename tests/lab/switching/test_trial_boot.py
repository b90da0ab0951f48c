import pytest

from tests.support.fake_hosts import said, wait_until
from tests.support.playbooks import run_playbook
from tests.support.tuning import SOAK, boot_files, booted_with, source, succeed

pytestmark = pytest.mark.slow
REBOOT = {"clocksource_name": "hpet", "clocksource_reboot": True}
HALTS_ON_HPET = """\
[Unit]
DefaultDependencies=no
ConditionKernelCommandLine=clocksource=hpet
[Service]
ExecStart=systemctl halt --force --force
[Install]
WantedBy=sysinit.target
"""


def test_a_trial_boot_that_never_comes_up_is_cured_by_a_power_cycle(guest, host, inventory):
    guest.run("cat > /etc/systemd/system/halts.service && systemctl enable halts", stdin=HALTS_ON_HPET)
    found = boot_files(host)

    result = run_playbook(
        "tune", "-i", inventory, **SOAK, **REBOOT, clocksource_reboot_timeout_seconds=30, ansible_ssh_timeout=10
    )
    assert "Power-cycle it" in said(result), result.stdout
    wait_until(lambda: "System halted" in guest.console(), 300)

    guest.power_cycle()
    assert (booted_with(host), source(host)) == ([], "tsc")
    succeed("revert", inventory)
    assert boot_files(host) == found
    guest.run("systemctl disable halts")


def test_a_trial_boot_that_comes_up_is_made_permanent(guest, host, inventory):
    commands = {
        f"clocksource_{name}_command": f"echo {name} >> /root/events" for name in ("health", "drain", "undrain")
    }
    succeed("tune", inventory, **REBOOT, **commands)
    assert (booted_with(host), source(host)) == (["clocksource=hpet", "fleetclock.trial=hpet"], "hpet")
    assert host.file("/root/events").content_string.split() == ["health", "health", "drain", "health", "undrain"]
    assert not host.file("/boot/grub/grub.cfg").contains("trial")
    guest.power_cycle()
    assert (booted_with(host), source(host)) == (["clocksource=hpet"], "hpet")
