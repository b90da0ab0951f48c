"""Ten kinds of host, as fake hosts that the playbooks can audit and tune."""

import sys
from typing import NamedTuple

from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.path_probe import CLOCK_REALTIME_COARSE

from tests.support.fake_hosts import CMDLINE, QUICK, SYSFS, FakeFleet
from tests.support.machines import CPUS, MACHINES

DEMOTION = (
    "clocksource: timekeeping watchdog on CPU1: Marking clocksource 'tsc' as unstable because the skew is too large:",
    "tsc: Marking TSC unstable due to clocksource watchdog",
    "clocksource: Switched to clocksource hpet",
)

# The kernel is this machine's, so it is Python that takes a system call where the host's source would.
_SLOW_READS = f"""\
import time
real = time.clock_gettime
def clock_gettime(clock):
    if clock != {CLOCK_REALTIME_COARSE} and open("/{SYSFS}/current_clocksource").read().strip() in ("xen", "hpet"):
        real(time.CLOCK_PROCESS_CPUTIME_ID)
    return real(clock)
time.clock_gettime = clock_gettime
"""


class Kind(NamedTuple):
    # Of 300 hosts.
    share: int
    instance_type: str
    machine: str
    offered: str
    # The list that it belongs on, and words that its card must have.
    todo: str | None
    told: str = ""
    current: str | None = None
    cpu: str = "invariant"
    booted_with: str = ""
    log: tuple = ()


KINDS = {
    "nitro": Kind(100, "m6i.large", "nitro", "tsc kvm-clock acpi_pm", None),
    "nitro-old": Kind(50, "m5.large", "nitro", "kvm-clock tsc acpi_pm", "optional", "The gain is small"),
    "graviton": Kind(60, "m7g.large", "nitro", "arch_sys_counter", None, cpu="arm"),
    "metal": Kind(49, "r650", "metal", "tsc hpet acpi_pm", None),
    "xen": Kind(18, "m4.large", "ec2-xen", "xen tsc hpet acpi_pm", "tune", "xen", cpu="constant"),
    "xen-unsaved": Kind(6, "c4.large", "ec2-xen", "xen tsc hpet", "tune", "from tsc to xen", "tsc", "constant"),
    "strayed": Kind(5, "r650", "metal", "tsc hpet acpi_pm", "tune", "hpet", current="hpet"),
    "demoted": Kind(2, "r640", "metal", "hpet acpi_pm", "investigate", "Only a reboot", log=DEMOTION),
    "qubes": Kind(4, "qube", "xen", "xen tsc", "investigate", "in doubt", "tsc", "invariant", "clocksource=tsc"),
    "gone": Kind(6, "m5.large", "nitro", "tsc kvm-clock", "unreachable", "no route to host"),
}


def kind_of(name):
    return KINDS[name.rpartition("-")[0]]


def mixed_fleet(folder, each=None):
    """300 hosts, or `each` of every kind."""
    fleet = FakeFleet(folder)
    for label, kind in KINDS.items():
        for number in range(each or kind.share):
            host = fleet.add(f"{label}-{number:03}", kind.offered, instance_type=kind.instance_type, **QUICK)
            _dress(host, kind)
    return fleet


def _dress(host, kind):
    virtual = "" if kind.machine == "metal" or kind.cpu == "arm" else " hypervisor"
    for name, text in MACHINES[kind.machine].items():
        host.write(name, f"{text}\n")
    host.write("proc/cpuinfo", f"processor\t: 0\n{CPUS[kind.cpu]}{virtual}\n")
    host.write("dev/kmsg", "".join(f"6,{number},0,-;{line}\n" for number, line in enumerate(kind.log)))
    host.write("root/.local/lib/python{}.{}/site-packages/usercustomize.py".format(*sys.version_info), _SLOW_READS)
    if kind.booted_with:
        host.write("boot/grub/grub.cfg", host.read("boot/grub/grub.cfg").replace("quiet", f"quiet {kind.booted_with}"))
        host.write("etc/default/grub", f'GRUB_CMDLINE_LINUX_DEFAULT="quiet {kind.booted_with}"\n')
        host.boot(f"{CMDLINE} {kind.booted_with}")
    if kind.current:
        host.source = kind.current
    if kind.todo == "unreachable":
        host.write("vanished", "")
