"""What the editor asks of a boot loader. A new one is a subclass in this folder, which `make generated` lists."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import Callable, NamedTuple

from ...errors import FleetclockError
from ..files.plan import Draft
from ..files.root import Root, encode
from ..files.sites import Site
from ..files.template import Origin
from .generator import Generator

TRIAL_KEY = "fleetclock.trial"
USE_UNIT = "Use clocksource_persist=unit, which leaves the command line alone."


_EFI_VARIABLES = "/sys/firmware/efi/efivars"
_LOADER_VENDOR = "4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"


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

    @abstractmethod
    def one_shot_obstacle(self) -> str | None:
        """Why an entry cannot be booted just once."""

    @abstractmethod
    def arm_trial(self, name: str) -> None:
        """Drafts a copy of the default entry, and its choice for the next boot alone."""

    @abstractmethod
    def disarm_trial(self) -> None:
        """Drafts away whatever a trial left. Works where the loader is not installed."""


def not_editable(cause: str) -> FleetclockError:
    return FleetclockError(f"{cause} {USE_UNIT}")


def boot_partitions(root: Root) -> list[str]:
    """Where an EFI system partition or an extended boot partition may be mounted, each once."""
    found: dict[tuple[int, int], str] = {}
    for folder in ("/efi", "/boot/efi", "/boot"):
        if root.is_dir(folder):
            status = os.stat(root.outside(folder))
            found.setdefault((status.st_dev, status.st_ino), folder)
    return list(found.values())


def efi_variable_path(name: str) -> str:
    return f"{_EFI_VARIABLES}/{name}-{_LOADER_VENDOR}"


def efi_text(content: str | None) -> str:
    """efivarfs gives four bytes of attributes, then UTF-16."""
    return encode(content or "")[4:].decode("utf-16-le", "replace").rstrip("\0")


def efi_variable(root: Root, name: str) -> str:
    """One of the Boot Loader Interface's variables; empty on an image."""
    return efi_text(root.read(efi_variable_path(name))) if root.live else ""
