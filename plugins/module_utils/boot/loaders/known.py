"""Made by `make generated`. Ansible ships to a host only what is imported by name."""

from __future__ import annotations

from .base import Loader
from .grub.loader import Grub
from .ostree import Ostree
from .proxmox import Proxmox
from .syslinux import Syslinux
from .systemd_boot import SystemdBoot

LOADERS: tuple[type[Loader], ...] = (
    Grub,
    Ostree,
    Proxmox,
    Syslinux,
    SystemdBoot,
)
