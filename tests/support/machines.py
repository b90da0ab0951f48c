"""Machines of many platforms as plain files, and what the audit makes of them."""

from unittest.mock import patch

from ansible_collections.fleetclock.timers.plugins.module_utils.audit import gather
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import judge_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell import audit as by_shell
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine

from tests.support import boot_roots
from tests.support.fake_hosts import SYSFS
from tests.support.own_shell import to_own_shell

CPUS = {
    "plain": "flags\t\t: fpu tsc msr",
    "constant": "flags\t\t: fpu tsc constant_tsc rdtscp",
    "invariant": "flags\t\t: fpu tsc constant_tsc nonstop_tsc rdtscp",
    "reliable": "flags\t\t: fpu tsc constant_tsc nonstop_tsc tsc_reliable",
    "adjustable": "flags\t\t: fpu tsc constant_tsc nonstop_tsc tsc_adjust",
    "arm": "Features\t: fp asimd evtstrm",
}


def _dmi(vendor, product, **others):
    fields = {"sys_vendor": vendor, "product_name": product, **others}
    return {f"sys/class/dmi/id/{name}": value for name, value in fields.items()}


MACHINES = {
    "none": {},
    "metal": _dmi("Supermicro", "SYS-1029P"),
    "kvm": _dmi("QEMU", "Standard PC (Q35 + ICH9, 2009)"),
    "nitro": _dmi("Amazon EC2", "m5.large"),
    "ec2-xen": {**_dmi("Xen", "HVM domU", bios_version="4.11.amazon"), "sys/hypervisor/type": "xen"},
    "ec2-xen-pv": {"sys/hypervisor/type": "xen", "sys/hypervisor/uuid": "ec2e1916-9099-7caf-fd21-012345abcdef"},
    "xen": {**_dmi("Xen", "HVM domU"), "sys/hypervisor/type": "xen", "sys/hypervisor/uuid": "ec2fe0a1-by-chance"},
    "gcp": _dmi("Google", "Google Compute Engine"),
    "azure": _dmi("Microsoft Corporation", "Virtual Machine"),
    "wsl": {"proc/sys/kernel/osrelease": "6.6.0-microsoft-standard-WSL2"},
    "vmware": _dmi("VMware, Inc.", "VMware7,1"),
}
SAME = object()


def build_machine(folder, machine, offered, current=None, cpu="invariant", cmdline="", next=SAME, log=(), files=None):
    """`next` is the next boot's command line, and None for a direct boot. `log` is None where it cannot be read."""
    system = {
        **MACHINES[machine],
        "proc/cpuinfo": f"processor\t: 0\n{CPUS[cpu]}{'' if machine == 'metal' or cpu == 'arm' else ' hypervisor'}",
        "etc/os-release": "ID=debian",
        **(files or {}),
    }
    if offered:
        system[f"{SYSFS}/available_clocksource"] = f"{offered} "
        system[f"{SYSFS}/current_clocksource"] = current or offered.split()[0]
    if log is not None:
        system["dev/kmsg"] = "\n".join(f"6,{number},0,-;{line}" for number, line in enumerate(log))
    boot = {} if next is None else boot_roots.debian(cmdline if next is SAME else next)
    texts = {name: text + "\n" if isinstance(text, str) else text for name, text in system.items()}
    return boot_roots.build_running(folder, {**boot, **texts}, f"BOOT_IMAGE=/vmlinuz-6.6 {boot_roots.DISK} {cmdline}")


def through_shell(folder, send=to_own_shell):
    machine = ShellMachine(send, str(folder))
    machine.fetch_ahead(by_shell.script({}))
    return machine


def audited(folder, path="vdso", ppm=12.0, costs=None, **machine):
    """A host file. The path and chrony's answer are given, since files cannot stand for them."""
    if machine:
        build_machine(folder, **machine)
    sync = {"daemon": "chronyd", "synchronised": True, "offset_seconds": 0.0001, "frequency_ppm": ppm}
    with patch.object(gather, "time_sync", lambda *_: sync):
        record = gather.gather(folder, through_shell(folder), lambda: gather.Probe(path, None))
        # tune reads the same files in Python, and must come to the same.
        assert record == gather.gather(folder, probe=lambda: gather.Probe(path, None))
    current = record["host"]["clocksource"]["current"]
    record["measurements"] = [call(name, ns, path if name == current else "vdso") for name, ns in (costs or {}).items()]
    judge_host(record)
    return record


def call(source, ns, path="vdso", **others):
    row = {"language": "c", "benchmark": "gettimeofday", "threads": 1, "path": path, **others}
    return {**row, "clocksource": source, "ns_per_call": {"median": ns}}
