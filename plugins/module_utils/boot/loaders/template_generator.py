"""/etc/kernel/cmdline together with what makes it, on a system where something does."""

from __future__ import annotations

import posixpath

from ...records.audit import KERNEL_UPDATE
from ..files import template
from ..files.plan import Draft
from .variable_generator import VariableGenerator


class CmdlineParts(VariableGenerator):
    """Garden Linux makes /etc/kernel/cmdline, and syslinux's menu, from these."""

    variable = "CMDLINE_LINUX"
    FOLDER = "/etc/kernel/cmdline.d"

    def files(self) -> list[str]:
        return [path for path in self.draft.files_in(self.FOLDER, ".cfg") if "-" in posixpath.basename(path)]

    def target(self) -> str:
        return f"{self.FOLDER}/zz-fleetclock.cfg"


def select(draft: Draft, name: str, default_cmdline: str) -> None:
    template.select(draft, name, default_cmdline)
    CmdlineParts(draft).select(name)


def origin(draft: Draft) -> template.Origin:
    parts = CmdlineParts(draft)
    if parts.files():
        return template.Origin(KERNEL_UPDATE, parts.FOLDER, parts.future_cmdline())
    return template.origin(draft)


def without_generator(draft: Draft) -> list[str]:
    return [] if CmdlineParts(draft).files() else [template.PATH]
