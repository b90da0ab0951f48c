"""The arm64 guest. QEMU loads its kernel directly, so it has no boot loader to tune."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from . import cache, programs, progress, root_tree
from .machine import Machine

_RECIPE = root_tree.RECIPE / "arm64"
_LINUX = "console=ttyAMA0 quiet net.ifnames=0 mitigations=off cryptomgr.notests norandmaps"


def files(public_key: str) -> Path:
    """A folder with the disk, the kernel and its initrd."""
    scripts = [(_RECIPE / name).read_text() for name in ("assemble", "mount-root", "init")]
    path = cache.entry("arm64", [root_tree.location(root_tree.ARM64).name, public_key, *scripts])
    return cache.ensure(path, partial(_build, public_key))


def command(folder: Path, machine: Machine, console: Path) -> list[str]:
    """The disk and the network are still to be added."""
    return [
        programs.find("qemu-system-aarch64"),
        *machine.common_arguments(console),
        *("-machine", "virt", "-accel", "tcg", "-cpu", "cortex-a72", "-device", "virtio-rng-pci"),
        *("-kernel", str(folder / "vmlinuz"), "-initrd", str(folder / "initrd"), "-append", _LINUX),
    ]


def _build(public_key: str, target: Path) -> None:
    programs.find("cpio")
    archive = root_tree.archive(root_tree.ARM64)
    with progress.step("Writing the arm64 guest's disk"):
        programs.run("fakeroot", "sh", _RECIPE / "assemble", archive, target.with_name("tree"), target, public_key)
