"""The `host` section of a host file, from DMI, /proc, /sys and auditctl. No metadata service is asked."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from ..kernel.masking import masked
from ..kernel.sysfs import Sysfs
from ..records.host import HostFacts
from ..system.machine import LOCAL, Machine
from ..system.os_release import assignments, os_release
from ..system.process import ProgramFailed, ProgramStopped
from ..system.tree import Tree
from .userland import MUSL_LOADERS

_CPUS = "/sys/devices/system/cpu"
# USER_HZ, whatever the kernel's own tick.
_HERTZ = 100
_RANGE = re.compile(r"(\d+)(?:-(\d+))?")
AUDITCTL = ("/usr/sbin/auditctl", "/sbin/auditctl")
# A watch on a path is a rule on the exit list too.
_SYSTEM_CALL_RULE = re.compile(r"-w |-a \w+,exit\b")
_ARM_PARTS = {
    ("0x41", "0xd08"): "Cortex-A72",
    ("0x41", "0xd0c"): "Neoverse-N1",
    ("0x41", "0xd40"): "Neoverse-V1",
    ("0x41", "0xd49"): "Neoverse-N2",
    ("0x41", "0xd4f"): "Neoverse-V2",
}

_AZURE_ASSET_TAG = "7783-7084-3265-9085-8269-3286-77"
# The kernel gives its first pid namespace this fixed number.
INITIAL_PID_NAMESPACE = "pid:[4026531836]"
_VENDORS = (
    ("vmware", "vmware"),
    ("virtualbox", "virtualbox"),
    ("parallels", "parallels"),
    ("bhyve", "bhyve"),
    ("google compute engine", "kvm"),
    ("openstack", "kvm"),
    ("kvm", "kvm"),
)
_PLACEHOLDER = re.compile(r"to be filled|system product name|default string|not specified|^none$", re.IGNORECASE)


def gather_host_facts(root: str | Path = "/", machine: Machine = LOCAL) -> HostFacts:
    tree, identity = Tree(root, machine), machine.identity()
    cpu = _cpu_facts(tree)
    cmdline = masked(tree.text("/proc/cmdline"))
    current, offered = Sysfs(tree.root, machine).seen()
    release = os_release(tree.text)
    libc = identity.glibc
    if not libc and tree.glob(MUSL_LOADERS):
        libc = "musl"
    return {
        **_platform_facts(tree, cpu_flags=cpu["cpu_flags"], clocksources=offered, cmdline=cmdline),
        "machine_id": _machine_id(tree),
        "image": _image(tree, release),
        "os": release.get("PRETTY_NAME"),
        "arch": identity.architecture,
        **cpu,
        **_system_call_facts(tree),
        "kernel": tree.text("/proc/sys/kernel/osrelease") or identity.kernel,
        "cmdline": cmdline,
        "clocksource": {"current": current, "available": offered},
        "libc": libc,
    }


def _image(tree: Tree, release: dict[str, str]) -> str | None:
    """The most exact name that the image gives itself."""
    distribution = [release.get("ID"), release.get("VERSION_ID")]
    amazon_file = assignments(tree.text("/etc/image-id")).get("image_file")
    if release.get("IMAGE_ID"):
        parts = [release["IMAGE_ID"], release.get("IMAGE_VERSION")]
    elif amazon_file:
        parts = [amazon_file]
    else:
        parts = [*distribution, assignments(tree.text("/etc/cloud/build.info")).get("serial")]
    return "-".join(filter(None, parts)) or None


def _machine_id(tree: Tree) -> str | None:
    """A digest of the machine's id, because machine-id(5) asks that the id itself stay on the machine."""
    machine_id = tree.text("/etc/machine-id")
    return hashlib.sha256(f"fleetclock {machine_id}".encode()).hexdigest()[:16] if machine_id else None


class CpuSeconds(NamedTuple):
    """CPU time, summed over all CPUs since boot."""

    total: float
    busy: float
    steal: float


def _cpu_facts(tree: Tree) -> HostFacts:
    fields: dict[str, str] = {}
    processors = 0
    for line in tree.text("/proc/cpuinfo").splitlines():
        name, _colon, value = line.partition(":")
        fields.setdefault(name.strip(), value.strip())
        if name.strip() == "processor":
            processors += 1
    flags = (fields.get("flags") or fields.get("Features") or "").split()
    sockets = set(tree.first_lines(f"{_CPUS}/cpu[0-9]*/topology/physical_package_id").values())
    governors = set(tree.first_lines(f"{_CPUS}/cpu[0-9]*/cpufreq/scaling_governor").values())
    seconds = cpu_seconds(tree.text("/proc/stat"))
    facts: HostFacts = {
        "cpu_model": _model(fields),
        "cpu_flags": sorted(flag for flag in flags if "tsc" in flag or flag in ("hypervisor", "ecv")),
        "cpus": processors or len(tree.glob(f"{_CPUS}/cpu[0-9]*")) or None,
        "sockets": len(sockets) or None,
        "memory_nodes": _count(tree.text("/sys/devices/system/node/online")) or None,
        "governor": ", ".join(sorted(governors)) or None,
        "steal_share": round(seconds.steal / seconds.total, 5) if seconds.total else None,
    }
    if fields.get("microcode"):
        facts["microcode"] = fields["microcode"]
    return facts


def _system_call_facts(tree: Tree) -> HostFacts:
    """What makes each system call dearer. A fact that cannot be learnt is left out."""
    facts: HostFacts = {}
    flaws = tree.first_lines(f"{_CPUS}/vulnerabilities/*")
    if flaws:
        facts["mitigations"] = {Path(path).name: text for path, text in flaws.items() if text != "Not affected"}
    audit_rules = _audit_rules(tree)
    if audit_rules:
        facts["audit_rules"] = audit_rules
    return facts


def _audit_rules(tree: Tree) -> str | None:
    """`off`, or how many rules the kernel holds system calls against. auditctl tells only root."""
    auditctl = next((tree.outside(path) for path in AUDITCTL if tree.exists(path)), None)
    if not auditctl:
        return None
    try:
        enabled = re.search(r"\benabled[ =](\d)", tree.machine.run([auditctl, "-s"], seconds=5))
        rules = tree.machine.run([auditctl, "-l"], seconds=5).splitlines()
    except (ProgramFailed, ProgramStopped):
        return None
    if not enabled:
        return None
    # Fedora ships this rule, which exempts every process.
    if enabled[1] == "0" or "-a never,task" in rules:
        return "off"
    return f"{sum(1 for rule in rules if _SYSTEM_CALL_RULE.match(rule))} loaded"


def cpu_seconds(proc_stat: str) -> CpuSeconds:
    # Guest time, in later columns, is already counted as user time.
    ticks = [int(column) for column in proc_stat.split(maxsplit=9)[1:9] if column.isdecimal()]
    if len(ticks) < 8:
        return CpuSeconds(0, 0, 0)
    user, nice, system, _idle, _iowait, irq, softirq, steal = ticks
    return CpuSeconds(sum(ticks) / _HERTZ, (user + nice + system + irq + softirq) / _HERTZ, steal / _HERTZ)


def _count(ranges: str) -> int:
    """Counts the members of a list such as `0-3,8`."""
    return sum(int(last or first) - int(first) + 1 for first, last in _RANGE.findall(ranges))


def _model(fields: dict[str, str]) -> str | None:
    if "CPU part" in fields:
        implementer, part = fields.get("CPU implementer", "?"), fields["CPU part"]
        return _ARM_PARTS.get((implementer, part), f"implementer {implementer} part {part}")
    return " ".join(fields.get("model name", "").split()) or None


class _Dmi:
    def __init__(self, tree: Tree) -> None:
        self.vendor = tree.text("/sys/class/dmi/id/sys_vendor")
        self.product = tree.text("/sys/class/dmi/id/product_name")
        self.bios = tree.text("/sys/class/dmi/id/bios_version")
        self.board_tag = tree.text("/sys/class/dmi/id/board_asset_tag")
        self.chassis_tag = tree.text("/sys/class/dmi/id/chassis_asset_tag")


def _platform_facts(tree: Tree, *, cpu_flags: list[str], clocksources: list[str], cmdline: str) -> HostFacts:
    """What the host runs on. `machine` is the metal or hypervisor, as is `platform` outside a container."""
    dmi = _Dmi(tree)
    emulated = _is_emulated(dmi, clocksources, cmdline)
    if tree.text("/sys/hypervisor/type") == "xen":
        # Before Linux 4.13 there is no guest_type; only HVM guests have firmware tables that name Xen.
        by_firmware = "hvm" if dmi.vendor == "Xen" else "pv"
        machine = "xen-" + (tree.text("/sys/hypervisor/guest_type").lower() or by_firmware)
    elif emulated:
        machine = "qemu"
    else:
        machine = _hypervisor(tree, dmi, cpu_flags, clocksources)
    return {
        "platform": "container" if _in_container(tree) else machine,
        "machine": machine,
        "cloud": _cloud(tree, dmi),
        "emulated": emulated,
        "instance_type": _instance_type(dmi, machine),
        "instance_id": _instance_id(tree, dmi),
    }


def _hypervisor(tree: Tree, dmi: _Dmi, cpu_flags: list[str], clocksources: list[str]) -> str:
    if dmi.vendor == "Amazon EC2":
        return "bare-metal" if ".metal" in dmi.product else "nitro"
    if "microsoft" in tree.text("/proc/sys/kernel/osrelease").lower():
        return "wsl"
    if "kvm-clock" in clocksources and "virtualbox" not in dmi.product.lower():
        return "kvm"
    if (dmi.vendor, dmi.product) == ("Microsoft Corporation", "Virtual Machine"):
        return "hyperv"
    for word, name in _VENDORS:
        if word in f"{dmi.vendor} {dmi.product}".lower():
            return name
    if any(name.startswith("hyperv_") for name in clocksources):
        return "hyperv"
    if "hypervisor" in cpu_flags or dmi.vendor == "QEMU":
        return "unknown-vm"
    return "bare-metal" if dmi.vendor or cpu_flags else "unknown"


def _is_emulated(dmi: _Dmi, clocksources: list[str], cmdline: str) -> bool:
    """Whether the host has QEMU's firmware, with no sign of KVM beneath it."""
    paravirtual = any(name == "kvm-clock" or name.startswith("hyperv_") for name in clocksources)
    return dmi.vendor == "QEMU" and not (paravirtual or "KVM" in dmi.product or "no-kvmclock" in cmdline.split())


def _in_container(tree: Tree) -> bool:
    if tree.link("/proc/self/ns/pid") not in ("", INITIAL_PID_NAMESPACE) or tree.exists("/run/systemd/container"):
        return True
    # A marker alone proves nothing: VM images made from container images keep it.
    marked = tree.exists("/.dockerenv") or tree.exists("/run/.containerenv")
    mounts = (line.split() for line in tree.text("/proc/self/mounts").splitlines())
    return marked and any(mount[1:3] == ["/", "overlay"] for mount in mounts)


def _cloud(tree: Tree, dmi: _Dmi) -> str | None:
    xen_on_ec2 = tree.text("/sys/hypervisor/uuid").lower().startswith("ec2") and dmi.vendor != "Xen"
    if dmi.vendor == "Amazon EC2" or "amazon" in dmi.bios.lower() or xen_on_ec2:
        return "aws"
    if dmi.product == "Google Compute Engine":
        return "gcp"
    return "azure" if dmi.chassis_tag == _AZURE_ASSET_TAG else None


def _instance_type(dmi: _Dmi, machine: str) -> str | None:
    """The type that Nitro and physical servers state. For other guests it comes from the inventory."""
    if machine in ("nitro", "bare-metal") and not _PLACEHOLDER.search(dmi.product):
        return dmi.product or None
    return None


def _instance_id(tree: Tree, dmi: _Dmi) -> str | None:
    # DMI's product_uuid is left alone: only root can read it, so a machine's id would depend on who asks.
    if re.fullmatch(r"i-[0-9a-f]+", dmi.board_tag):
        return dmi.board_tag
    xen_uuid = tree.text("/sys/hypervisor/uuid")
    return xen_uuid if xen_uuid.strip("0-") else None
