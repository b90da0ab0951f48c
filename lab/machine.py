"""A guest's hardware, as QEMU's arguments."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from . import programs

UEFI_CODE = Path("/usr/share/OVMF/OVMF_CODE_4M.fd")
UEFI_VARIABLES = Path("/usr/share/OVMF/OVMF_VARS_4M.fd")
# Linux trusts the TSC across CPUs only on Intel models. This one has no AVX, which is slow to emulate.
INTEL = "Westmere,+rdtscp,+rdrand,check=off"
_ACCELERATED = ("-accel", "kvm", "-cpu", "host")


@dataclass(frozen=True)
class Machine:
    cpus: int = 2
    memory_mib: int = 1024
    hpet: bool = True
    # Fields of the SMBIOS system record: manufacturer, product, version, serial, uuid, sku, family.
    smbios: Mapping[str, str] = field(default_factory=dict)
    # A file that gets every write to the disk, for write_log.py. Each start of QEMU begins it anew.
    write_log: Path | None = None

    def command(self, console: Path, emulated_cpu: str | None = None) -> list[str]:
        """With no disk and no network yet. A CPU that is named is emulated even where there is KVM."""
        smbios = "".join(f",{key}={quoted(value)}" for key, value in self.smbios.items())
        return [
            programs.find("qemu-system-x86_64"),
            *self.common_arguments(console),
            *("-machine", f"q35,sata=off,smbus=off,hpet={'on' if self.hpet else 'off'}"),
            *(_ACCELERATED if has_kvm() and not emulated_cpu else ("-accel", "tcg", "-cpu", emulated_cpu or INTEL)),
            *(("-smbios", f"type=1{smbios}") if smbios else ()),
        ]

    def common_arguments(self, console: Path) -> list[str]:
        """What is the same on every architecture."""
        return [
            *("-nodefaults", "-no-user-config", "-display", "none"),
            *("-smp", str(self.cpus), "-m", str(self.memory_mib)),
            *("-chardev", f"file,id=console,append=on,path={quoted(console)}", "-serial", "chardev:console"),
        ]


def has_kvm(root: Path = Path("/")) -> bool:
    """The device alone is not enough: some virtual machines have one that cannot run a guest."""
    flags = set((root / "proc/cpuinfo").read_text().split())
    return bool(flags & {"vmx", "svm"}) and os.access(root / "dev/kvm", os.R_OK | os.W_OK)


def disk(path: Path, disk_format: str) -> list[str]:
    return ["-drive", f"file={quoted(path)},format={disk_format},if=virtio,cache=unsafe"]


def network(ssh_port: int) -> list[str]:
    """The guest can reach nothing; only SSH comes in, from loopback."""
    return [
        *("-netdev", f"user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{ssh_port}-:22"),
        *("-device", "virtio-net-pci,netdev=net,romfile="),
    ]


def uefi_firmware(variables: Path) -> list[str]:
    return [
        *("-drive", f"if=pflash,format=raw,readonly=on,file={UEFI_CODE}"),
        *("-drive", f"if=pflash,format=raw,file={quoted(variables)}"),
    ]


def quoted(value: str | Path) -> str:
    return str(value).replace(",", ",,")
