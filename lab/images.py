"""Bootable disk images, each derived from a root tree."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from . import arm64, cache, machine, programs, progress, root_tree
from .errors import LabError
from .kinds import Kind, kind_named

_MIB = 2**20
_DISK_MIB = 4096
_BOOT_MIB = 128
# The first and the last MiB hold the partition tables.
_ROOT_START_MIB = 1 + _BOOT_MIB
_ROOT_MIB = _DISK_MIB - _ROOT_START_MIB - 1
# Start and size. They follow the usual partitions, on a longer disk.
_XFS_PARTITIONS_MIB = ((_DISK_MIB, 1536), (_DISK_MIB + 1536, 320))
_XFS_DISK_MIB = sum(_XFS_PARTITIONS_MIB[-1]) + 1
_BIOS_BOOT_TYPE = "21686148-6449-6E6F-744E-656564454649"
_COMMON_FILES = ("assemble", "first-boot", "lab_bytecode.py")
_FIRST_BOOT = "init=/lab/first-boot console=ttyS0 quiet panic=-1 no_timer_check mitigations=off norandmaps"
_FIRST_BOOT_SECONDS = 1200
_COMPLETE = "lab: image complete"


def private_key() -> Path:
    """The key that opens every guest. It is made on first use."""

    def generate(target: Path) -> None:
        programs.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "fleetclock-lab", "-f", target)

    return cache.ensure(cache.folder() / "id_ed25519", generate)


def image(name: str) -> Path:
    """A raw disk, built if it is not in the cache. Nothing may write to it."""
    kind = kind_named(name)
    if kind.image_of:
        return image(kind.image_of)
    public_key = programs.run("ssh-keygen", "-y", "-f", private_key())
    if kind.tree == root_tree.ARM64:
        return arm64.files(public_key) / "disk.raw"
    scripts = [(root_tree.RECIPE / script).read_text() for script in (*_COMMON_FILES, f"guests/{name}")]
    path = cache.entry(f"{name}.raw", [root_tree.location(kind.tree).name, public_key, _partitions(kind), *scripts])
    return cache.ensure(path, partial(_build, kind, public_key))


def _partitions(kind: Kind) -> str:
    loader_mib = 1 if kind.separate_boot else _BOOT_MIB
    table = (
        "label: gpt\n"
        f"start=1MiB, size={loader_mib}MiB, type={'uefi' if kind.uefi else _BIOS_BOOT_TYPE}\n"
        f"start={_ROOT_START_MIB}MiB, size={_ROOT_MIB}MiB, type=linux\n"
    )
    if kind.separate_boot:
        table += f"start=2MiB, size={_BOOT_MIB - loader_mib}MiB, type=linux\n"
    if kind.xfs:
        table += "".join(f"start={start}MiB, size={size}MiB, type=linux\n" for start, size in _XFS_PARTITIONS_MIB)
    return table


def _build(kind: Kind, public_key: str, target: Path) -> None:
    archive = root_tree.archive(kind.tree)
    with target.open("wb") as disk:
        disk.truncate((_XFS_DISK_MIB if kind.xfs else _DISK_MIB) * _MIB)
    programs.run("sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", target, stdin=_partitions(kind))
    tree, key_file = target.with_name("tree"), target.with_name("key.pub")
    key_file.write_text(public_key)
    place = (str(_ROOT_START_MIB * _MIB), f"{_ROOT_MIB}M")
    assemble = root_tree.RECIPE / "assemble"
    with progress.step(f"Writing the {kind.name} guest's disk"):
        programs.run("fakeroot", "sh", assemble, archive, tree, target, *place, kind.name, key_file)
        if kind.xfs:
            _make_xfs(target)
    with progress.step(f"Booting the {kind.name} guest to set up its boot loader"):
        _first_boot(target, tree)
    target.chmod(0o444)


def _make_xfs(disk: Path) -> None:
    """Formats the XFS partitions from outside, since the guest has no mkfs.xfs."""
    for start, size in _XFS_PARTITIONS_MIB:
        part = disk.with_name(f"xfs-{start}")
        programs.run("mkfs.xfs", "-q", "-d", f"file,name={part},size={size}m")
        programs.run("dd", f"if={part}", f"of={disk}", "bs=1M", f"seek={start}", "conv=sparse,notrunc")


def _first_boot(disk: Path, tree: Path) -> None:
    console = disk.with_name("console.log")
    programs.run(
        *machine.Machine().command(console),
        *machine.disk(disk, "raw"),
        "-no-reboot",
        *("-kernel", next(tree.glob("boot/vmlinuz-*")), "-initrd", next(tree.glob("boot/initrd.img-*"))),
        *("-append", f"root=/dev/vda2 {_FIRST_BOOT} cryptomgr.notests"),
        seconds=_FIRST_BOOT_SECONDS,
    )
    output = console.read_text(errors="replace")
    if _COMPLETE not in output:
        before_panic = output.partition("Kernel panic")[0]
        raise LabError(f"The image's first boot failed. Its console ended with:\n{programs.last_lines(before_panic)}")
