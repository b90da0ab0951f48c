"""The guests that the lab offers. A new one is a row here and a script in recipe/guests/."""

from __future__ import annotations

from typing import NamedTuple

from .errors import LabError
from .root_tree import AMAZON, ARM64, COMMON, NEWEST, OLDEST, OSTREE, SERVER, Tree


class Kind(NamedTuple):
    name: str
    uefi: bool = False
    hpet: bool = True
    # /boot is the third partition.
    separate_boot: bool = False
    # The root is copied to XFS on the third partition. The fourth is an empty XFS.
    xfs: bool = False
    tree: Tree = COMMON
    # The guest runs inside this one, which runs inside QEMU.
    hypervisor: str | None = None
    # The kind whose image it boots, if it has none of its own.
    image_of: str | None = None

    @property
    def always_emulated(self) -> bool:
        return bool(self.hypervisor) or self.tree == ARM64

    @property
    def can_be_saved(self) -> bool:
        """A state covers one disk of a plain PC: neither UEFI's variables nor a hypervisor's own disk."""
        return self.hpet and not (self.uefi or self.always_emulated)


_BASIC = (Kind("grub"), Kind("uefi", uefi=True), Kind("xen"))
# Most of these need a second Debian tree or a copy of the first, so their first start takes longer.
_FURTHER = (
    Kind("nohpet", hpet=False, image_of="grub"),
    Kind("kvm", hypervisor="kvm", image_of="grub"),
    Kind("domu", hypervisor="xen"),
    Kind("arm64", tree=ARM64),
    Kind("oldest", tree=OLDEST),
    Kind("bls", separate_boot=True, tree=NEWEST),
    Kind("ostree", separate_boot=True, tree=OSTREE),
    Kind("server", tree=SERVER),
    Kind("xfs", xfs=True),
    Kind("amazon", xfs=True, tree=AMAZON),
)
KINDS = {kind.name: kind for kind in (*_BASIC, *_FURTHER)}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        basic, further = (", ".join(kind.name for kind in kinds) for kinds in (_BASIC, _FURTHER))
        raise LabError(f"The lab has no guest named {name!r}. Choose from: {basic}. Slower to build: {further}.")
    return KINDS[name]
