"""KVM or Xen on an emulated machine, running one guest from the machine's second disk. It keeps no state."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from . import cache, programs, progress, root_tree
from .errors import LabError
from .machine import Machine, quoted

_RECIPE = root_tree.RECIPE / "hypervisor"
_OWN_MEMORY_MIB = 640
_LINUX = (
    "root=/dev/vda rw quiet net.ifnames=0 no_timer_check mitigations=off cryptomgr.notests norandmaps "
    "tsc=reliable panic=-1"
)
_XEN = "console=com1 com1=115200 loglvl=warning dom0_max_vcpus=1 spec-ctrl=no xpti=no pv-l1tf=no no_timer_check"
# QEMU emulates AMD's virtualisation, but not Intel's.
_AMD = "qemu64,+svm,+npt,+rdtscp,+rdrand,+ssse3,+sse4.1,+sse4.2,+popcnt,+aes,+pclmulqdq,+arat"
# The emulated TSC has one rate, but QEMU says so only when forced.
_INVARIANT_TSC = "+invtsc,x-force-features=on,check=off"


def files() -> Path:
    """A folder with the disk, the kernel, its initrd and Xen."""
    scripts = [(_RECIPE / name).read_text() for name in ("assemble", "kvm", "xen")]
    return cache.ensure(cache.entry("hypervisor", [root_tree.location(root_tree.HYPERVISOR).name, *scripts]), _build)


def command(name: str, guest: Machine, console: Path) -> list[str]:
    """The guest's disk and the network are still to be added."""
    if guest.smbios or not guest.hpet:
        raise LabError(f"A guest inside {name} takes only cpus and memory_mib. Use the grub guest for other hardware.")
    folder = files()
    outer = replace(guest, memory_mib=guest.memory_mib + _OWN_MEMORY_MIB)
    # The kernel hands the settings that it does not know to process 1, as its environment.
    linux = f"{_LINUX} init=/lab/{name} GUEST_CPUS={guest.cpus} GUEST_MIB={guest.memory_mib}"
    if name == "kvm":
        boot = (folder / "vmlinuz", str(folder / "initrd"), f"{linux} console=ttyS0")
    else:
        # Multiboot ends a module's name at the first space, so the files are named relative to their folder.
        boot = (folder / "xen", f"vmlinuz {linux} console=hvc0,initrd", f"{_XEN} dom0_mem=384M")
    return [
        *("env", f"--chdir={folder}"),
        *outer.command(console, _AMD if name == "kvm" else f"{_AMD},{_INVARIANT_TSC}"),
        *("-kernel", str(boot[0]), "-initrd", boot[1], "-append", boot[2], "-no-reboot"),
        *("-drive", f"file={quoted(folder / 'disk.raw')},format=raw,if=virtio,snapshot=on"),
    ]


def _build(target: Path) -> None:
    archive = root_tree.archive(root_tree.HYPERVISOR)
    with progress.step("Writing the hypervisors' disk"):
        programs.run("fakeroot", "sh", _RECIPE / "assemble", archive, target.with_name("tree"), target)
