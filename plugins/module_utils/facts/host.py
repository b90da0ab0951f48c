"""The `host` section of a host file."""

from __future__ import annotations

import hashlib
from pathlib import Path

from ..kernel.masking import masked
from ..kernel.sysfs import Sysfs
from ..records.host import HostFacts
from ..system.machine import LOCAL, Machine
from ..system.os_release import assignments, os_release
from ..system.tree import Tree
from .cpu import cpu_facts
from .platform import platform_facts
from .userland import MUSL_LOADERS


def gather_host_facts(root: str | Path = "/", machine: Machine = LOCAL) -> HostFacts:
    tree, identity = Tree(root, machine), machine.identity()
    cpu = cpu_facts(tree)
    cmdline = masked(tree.text("/proc/cmdline"))
    current, offered = Sysfs(tree.root, machine).seen()
    release = os_release(tree.text)
    return {
        **platform_facts(tree, cpu_flags=cpu["cpu_flags"], clocksources=offered, cmdline=cmdline),
        "machine_id": _machine_id(tree),
        "image": _image(tree, release),
        "os": release.get("PRETTY_NAME"),
        "arch": identity.architecture,
        **cpu,
        "kernel": tree.text("/proc/sys/kernel/osrelease") or identity.kernel,
        "cmdline": cmdline,
        "clocksource": {"current": current, "available": offered},
        "libc": libc(tree),
    }


def libc(tree: Tree) -> str | None:
    return tree.machine.identity().glibc or ("musl" if tree.glob(MUSL_LOADERS) else None)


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
    """A digest, because machine-id(5) asks that the id itself stay on the machine."""
    machine_id = tree.text("/etc/machine-id")
    return hashlib.sha256(f"fleetclock {machine_id}".encode()).hexdigest()[:16] if machine_id else None
