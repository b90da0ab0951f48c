"""What the host runs on, from DMI and sysfs alone. No metadata service is asked."""

from __future__ import annotations

import re

from ..records.host import HostFacts
from ..system.tree import Tree

_AZURE_ASSET_TAG = "7783-7084-3265-9085-8269-3286-77"
_INITIAL_PID_NAMESPACE = "pid:[4026531836]"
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


class _Dmi:
    def __init__(self, tree: Tree) -> None:
        self.vendor = tree.text("/sys/class/dmi/id/sys_vendor")
        self.product = tree.text("/sys/class/dmi/id/product_name")
        self.bios = tree.text("/sys/class/dmi/id/bios_version")
        self.board_tag = tree.text("/sys/class/dmi/id/board_asset_tag")
        self.chassis_tag = tree.text("/sys/class/dmi/id/chassis_asset_tag")


def platform_facts(tree: Tree, *, cpu_flags: list[str], clocksources: list[str], cmdline: str) -> HostFacts:
    """`machine` is the metal or hypervisor; `platform` is the same, unless we are in a container on top of it."""
    dmi = _Dmi(tree)
    emulated = _is_emulated(dmi, clocksources, cmdline)
    machine = _xen(tree) or ("qemu" if emulated else _hypervisor(tree, dmi, cpu_flags, clocksources))
    return {
        "platform": "container" if _in_container(tree) else machine,
        "machine": machine,
        "cloud": _cloud(tree, dmi),
        "emulated": emulated,
        "instance_type": _instance_type(dmi, machine),
        "instance_id": _instance_id(tree, dmi),
    }


def _xen(tree: Tree) -> str | None:
    if tree.text("/sys/hypervisor/type") != "xen":
        return None
    guest_type = tree.text("/sys/hypervisor/guest_type").lower()
    # Before Linux 4.13 there is no guest_type; only HVM guests have firmware tables that name Xen.
    return f"xen-{guest_type or ('hvm' if tree.text('/sys/class/dmi/id/sys_vendor') == 'Xen' else 'pv')}"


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
    """QEMU's firmware, with no sign of KVM beneath it."""
    paravirtual = any(name == "kvm-clock" or name.startswith("hyperv_") for name in clocksources)
    return dmi.vendor == "QEMU" and not (paravirtual or "KVM" in dmi.product or "no-kvmclock" in cmdline.split())


def _in_container(tree: Tree) -> bool:
    if tree.link("/proc/self/ns/pid") not in ("", _INITIAL_PID_NAMESPACE) or tree.exists("/run/systemd/container"):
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
    """Only Nitro and physical servers state their type; for other guests it comes from the inventory."""
    if machine in ("nitro", "bare-metal") and not _PLACEHOLDER.search(dmi.product):
        return dmi.product or None
    return None


def _instance_id(tree: Tree, dmi: _Dmi) -> str | None:
    # DMI's product_uuid is left alone: only root can read it, so a machine's id would depend on who asks.
    if re.fullmatch(r"i-[0-9a-f]+", dmi.board_tag):
        return dmi.board_tag
    xen_uuid = tree.text("/sys/hypervisor/uuid")
    return xen_uuid if xen_uuid.strip("0-") else None
