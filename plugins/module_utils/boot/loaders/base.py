"""What the editor asks of a boot loader. A new one is a subclass in this folder, which `make generated` lists."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Callable, NamedTuple

from ..files.journal import Journal
from ..files.plan import Draft, Refresh
from ..files.root import Root
from ..files.sites import Site
from ..files.template import Origin
from ..refusal import Refusal
from .generator import Generator

TRIAL_KEY = "fleetclock.trial"


class BootFile(NamedTuple):
    """A file that holds command lines of this system."""

    path: str
    find_sites: Callable[[str], list[Site]]
    # Given the text before and after an edit, gives what may be stored.
    refit: Callable[[str, str], str] = lambda _before, after: after


class Loader(ABC):
    name: str
    generator: type[Generator] = Generator
    # Whether the kernel gets initrd= from it. If not, a kernel that has one came from another loader.
    passes_initrd = True
    # A tool that writes the files of the real loader, which nobody else may then edit.
    is_tool = False

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.root = draft.root

    def announced(self) -> bool:
        """Whether the firmware says that it started the running kernel. Works where the loader is not installed."""
        return False

    @abstractmethod
    def location(self) -> str | None:
        """The file or folder that shows it to be installed."""

    @abstractmethod
    def doubt(self) -> str | None:
        """Why the running kernel seems not to have come from it."""

    @abstractmethod
    def files(self) -> list[BootFile]:
        """Templates first, then entries."""

    def without_generator(self) -> list[str]:
        """Its menus that nothing known to us writes anew."""
        return []

    @abstractmethod
    def takes_template(self) -> bool:
        """Whether a new kernel's entry is made from /etc/kernel/cmdline, or else from /proc/cmdline."""

    @abstractmethod
    def future_cmdline(self) -> str:
        """The arguments that a newly installed kernel would get from the templates."""

    @abstractmethod
    def origins(self) -> list[Origin]:
        """Of the command lines of a running system's later entries; the one that takes effect first comes first."""

    @abstractmethod
    def next_cmdline(self, one_shot: bool = True) -> str:
        """The command line of the next boot, with or without regard to a pending one-shot."""

    @abstractmethod
    def select(self, name: str) -> None:
        """Drafts the argument into every normal entry and every template."""

    def refresh(self, _found: Draft, _known: Journal, _names: list[str]) -> Refresh | None:
        """What must follow the writes. It gets the root before the edit, its journal, and the names after it."""
        return None

    def one_shot_obstacle(self) -> str | None:
        """Why an entry cannot be booted just once."""
        return f"fleetclock cannot have {self.name} boot an entry only once"

    def arm_trial(self, name: str) -> None:
        """Drafts a copy of the default entry, and its choice for the next boot alone."""
        raise Refusal(f"No trial of {name}: {self.one_shot_obstacle()}.")

    def disarm_trial(self) -> None:
        """Drafts away whatever a trial left. Works where the loader is not installed."""
        return


def boot_partitions(root: Root) -> list[str]:
    """Where an EFI system partition or an extended boot partition may be mounted, each once."""
    found: dict[tuple[int, int], str] = {}
    for folder in ("/efi", "/boot/efi", "/boot"):
        if root.is_dir(folder):
            status = root.status(folder)
            found.setdefault((status.device, status.inode), folder)
    return list(found.values())
