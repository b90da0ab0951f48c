"""Which build of our programs a system can run."""

from __future__ import annotations

from ..errors import FleetclockError
from ..system.tree import Tree

ARCHITECTURES = ("x86_64", "aarch64")
BUILDS = (*ARCHITECTURES, *(f"{architecture}-musl" for architecture in ARCHITECTURES))
HEAD_BYTES = 4096
MUSL_LOADERS = "/lib/ld-musl-*"
_MACHINES = {62: "x86_64", 183: "aarch64"}


class UnknownUserland(FleetclockError):
    """None of our builds runs on the system."""


def build_of(tree: Tree) -> str:
    return build_for(tree.head("/bin/sh", HEAD_BYTES), tree.glob(MUSL_LOADERS))


def build_for(shell_head: bytes, lib_names: list[str]) -> str:
    """Names the build from the start of /bin/sh and the names in /lib: an architecture, and `-musl` for that libc.

    Debian's musl package puts its loader beside glibc's, so the loader that the shell names counts first.
    """
    is_64_bit_elf = shell_head.startswith(b"\x7fELF\2")
    architecture = _MACHINES.get(int.from_bytes(shell_head[18:20], "little"))
    if not (is_64_bit_elf and architecture):
        raise UnknownUserland(
            f"/bin/sh is not a program for {' or '.join(ARCHITECTURES)}, for which fleetclock builds."
        )
    is_static = b"/ld-" not in shell_head
    is_musl = b"/ld-musl-" in shell_head or (is_static and any("ld-musl-" in name for name in lib_names))
    return f"{architecture}-musl" if is_musl else architecture
