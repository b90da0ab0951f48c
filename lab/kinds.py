"""The guests that the lab offers. A new one is a row here and a script in recipe/guests/."""

from __future__ import annotations

from typing import NamedTuple

from .errors import LabError


class Kind(NamedTuple):
    name: str
    uefi: bool = False


KINDS = {kind.name: kind for kind in (Kind("grub"), Kind("uefi", uefi=True), Kind("xen"))}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise LabError(f"The lab has no guest named {name!r}. Choose from: {', '.join(KINDS)}.")
    return KINDS[name]
