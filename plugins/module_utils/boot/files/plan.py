"""Changes that are worked out in memory first, so that they can be shown, refused or applied."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field
from enum import Enum
from typing import Callable, NamedTuple, TypedDict

from . import ostree
from .excerpts import excerpts
from .journal import Journal
from .root import Root, encode


class Medium(Enum):
    FILE = "file"
    SYMLINK = "symlink"  # its text is the target
    EFI_VARIABLE = "EFI variable"
    OSTREE = "ostree's arguments"


class FileEdit(NamedTuple):
    """`None` stands for a path that does not exist."""

    path: str
    before: str | None
    after: str | None
    medium: Medium = Medium.FILE


class Diff(TypedDict):
    """In the form that Ansible's --diff prints."""

    before_header: str
    after_header: str
    before: str
    after: str


class Effect(NamedTuple):
    """What the next boot will do otherwise."""

    cmdline: bool = False
    unit: bool = False
    # A trial that has not been booted yet is set up or called off.
    trial: bool = False


class Refresh(NamedTuple):
    """A run of the system's own tool, which carries the edited settings to where the loader reads them."""

    run: Callable[[], None]
    # What else it would put into effect that no boot has tried.
    untried: str | None


@dataclass
class Plan:
    changes: list[FileEdit]
    notes: list[str] = field(default_factory=list)
    loader: str | None = None
    # Staged copies, and the lock, that a cut-off run left behind.
    leftovers: list[str] = field(default_factory=list)
    # The journal as it was found, as it stands during the writes, and as it is left. A trial has none.
    journal_before: Journal | None = None
    journal_during: Journal | None = None
    journal_after: Journal | None = None
    effect: Effect = field(default_factory=Effect)
    refresh: Refresh | None = None

    @property
    def changed(self) -> bool:
        return bool(self.changes or self.leftovers or self.journal_during)

    @property
    def changes_cmdline(self) -> bool:
        """Whether the default entry gets another command line."""
        return self.effect.cmdline

    @property
    def changes_boot(self) -> bool:
        """False where only a template, the journal or a spent trial entry changes, which a reboot would not show."""
        return any(self.effect)

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    def diff(self) -> list[Diff]:
        """Only the lines that change, masked, since boot files hold passwords."""
        return [_diff(change) for change in self.changes]


def staged_path(path: str) -> str:
    """Hidden, and with an ending that no boot loader or generator picks up."""
    folder, name = posixpath.split(path)
    return posixpath.join(folder, f".{name}.fleetclock-new")


def current(root: Root, path: str, medium: Medium) -> str | None:
    if medium is Medium.OSTREE:
        return ostree.arguments(root)
    return root.link_target(path) if medium is Medium.SYMLINK else root.read(path)


class Draft:
    """A root as it would be after the edits made so far."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self.notes: list[str] = []
        self._files: dict[str, FileEdit] = {}

    def copy(self) -> Draft:
        """For asking questions that must leave no note or edit here."""
        other = Draft(self.root)
        other._files = dict(self._files)
        return other

    def read(self, path: str, medium: Medium = Medium.FILE) -> str | None:
        return self._file(path, medium).after

    def write(self, path: str, text: str | None, medium: Medium = Medium.FILE) -> None:
        """Files reach the disk in the order of their last edit."""
        file = self._file(path, medium)
        if text != file.after:
            del self._files[file.path]
            self._files[file.path] = file._replace(after=text)

    def files_in(self, folder: str, ending: str) -> list[str]:
        """What the shell pattern folder/*ending finds."""
        real = self.root.resolve(folder)
        drafted = [posixpath.basename(path) for path in self._files if posixpath.dirname(path) == real]
        names = sorted({*self.root.names(folder), *drafted}, key=encode)
        paths = [f"{folder}/{name}" for name in names if name.lower().endswith(ending) and not name.startswith(".")]
        return [path for path in paths if not self.root.is_dir(path) and self.read(path) is not None]

    def differences(self, other: Draft) -> set[str]:
        """The paths that two drafts of one root would leave unlike."""
        edits = [{file for file in draft._files.values() if file.before != file.after} for draft in (self, other)]
        return {file.path for file in edits[0] ^ edits[1]}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def plan(self, loader: str | None = None) -> Plan:
        staged = [staged_path(path) for path in self._files]
        return Plan(
            changes=[file for file in self._files.values() if file.before != file.after],
            notes=self.notes,
            loader=loader,
            leftovers=[path for path in staged if self.root.exists(path) or self.root.link_target(path)],
        )

    def _file(self, path: str, medium: Medium) -> FileEdit:
        real = self.root.resolve(path, follow=medium is not Medium.SYMLINK)
        if real not in self._files:
            medium = Medium.OSTREE if real == ostree.ARGUMENTS else medium
            text = current(self.root, real, medium)
            self._files[real] = FileEdit(real, text, text, medium)
        return self._files[real]


def _diff(change: FileEdit) -> Diff:
    before, after = _shown(change.before, change.medium), _shown(change.after, change.medium)
    if change.medium in (Medium.FILE, Medium.OSTREE):
        before, after = excerpts(change.path, before, after)
    return {
        "before_header": change.path if change.before is not None else f"{change.path} (absent)",
        "after_header": change.path if change.after is not None else f"{change.path} (removed)",
        "before": before,
        "after": after,
    }


def _shown(text: str | None, medium: Medium) -> str:
    if text is None:
        return ""
    if medium is Medium.SYMLINK:
        return f"symlink to {text}\n"
    if medium is Medium.EFI_VARIABLE:
        return encode(text)[4:].decode("utf-16-le", "replace").rstrip("\0") + "\n"
    return encode(text).decode("utf-8", "replace")
