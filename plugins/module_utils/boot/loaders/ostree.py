"""A running ostree system, such as one made by rpm-ostree or bootc. Each update inherits the arguments."""

from __future__ import annotations

from contextlib import suppress

from ...kernel import cmdline
from ..files import ostree, sites
from ..files.template import Origin
from ..refusal import Refusal
from .base import BootFile, Loader


class Ostree(Loader):
    name = "ostree"
    is_tool = True

    def location(self) -> str | None:
        return ostree.ENTRIES if self.root.running_value("ostree") and self.root.exists(ostree.PROGRAM) else None

    def doubt(self) -> str | None:
        return None

    def files(self) -> list[BootFile]:
        return [BootFile(ostree.ARGUMENTS, _sites)]

    def takes_template(self) -> bool:
        return False

    def future_cmdline(self) -> str:
        return ""

    def origins(self) -> list[Origin]:
        return []

    def next_cmdline(self, one_shot: bool = True) -> str:
        ostree.require_nothing_staged(self.root)
        return self._arguments().strip()

    def select(self, name: str) -> None:
        before = self._arguments()
        after = sites.select(ostree.ARGUMENTS, before, _sites, name)
        self.draft.write(ostree.ARGUMENTS, after)
        if after != before and self._another_is_running():
            self.draft.note(
                "ostree's default deployment seems not to be the running one. It alone gets the argument, and an "
                "update that is made before the next reboot may lack it."
            )

    def _arguments(self) -> str:
        lines = [self.root.running_cmdline(), *ostree.deployments(self.root)[:1]]
        systems = [ostree.LINK.findall(cmdline.value(line, "ostree") or "") for line in lines]
        if not systems[0] or systems[1:] != systems[:1]:
            raise Refusal(f"The default entry in {ostree.ENTRIES} is missing, or is no deployment of this system.")
        return self.draft.read(ostree.ARGUMENTS) or ""

    def _another_is_running(self) -> bool:
        """The link in /proc/cmdline is out of date once the entries have been written, but /etc is the same folder."""
        default, *others = ostree.deployments(self.root)
        with suppress(OSError):
            running, next_one = map(self.root.status, ("/etc", f"{cmdline.value(default, 'ostree')}/etc"))
            return bool(others) and running.inode != next_one.inode
        return False


def _sites(text: str) -> list[sites.Site]:
    return [sites.plain_site("options", text, 0, len(text.rstrip()))]
