"""Running the clocksource playbooks on a lab guest, and seeing through testinfra what they did."""

from tests.support.lab import CLOCKSOURCE
from tests.support.playbooks import run_playbook

SOAK = {"clocksource_soak_seconds": 2}
SMOKE = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_results_run_id": "run"}
_PLACES = "/boot /etc/default /etc/grub.d /etc/kernel /etc/systemd /var/lib/fleetclock"


def succeed(playbook, inventory, *arguments, **variables):
    result = run_playbook(playbook, "-i", inventory, *arguments, **{**SOAK, **variables})
    assert result.returncode == 0, result.stdout
    return result


def source(host):
    return host.check_output(f"cat {CLOCKSOURCE}/current_clocksource")


def booted_with(host):
    return sorted(word for word in host.check_output("cat /proc/cmdline").split() if "clock" in word)


def boot_files(host):
    """The name, mode and owner of all that a change could touch, and the content of all but kernels and modules."""
    listing = f"find {_PLACES} -printf '%p %m %u %l\\n'"
    sums = f"find {_PLACES} -type f -size -200k ! -name '*.mod' ! -name random-seed -exec md5sum {{}} +"
    return sorted(host.run(f"{listing}; {sums}").stdout.splitlines())
