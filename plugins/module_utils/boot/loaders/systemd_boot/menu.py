"""systemd-boot's menu: which entries it shows, in what order, and which one it starts."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...files import bls
from ...files.efi import efi_variable
from ...files.plan import Draft
from ...owners import unified_image
from ...refusal import Refusal
from ..base import boot_partitions

_IDS_END_IN_CONF_SINCE = 245
_PREFERRED_SINCE = 260
_COUNTER = re.compile(r"\+(\d+)(-\d+)?(?=\.(conf|efi)$)", re.IGNORECASE)


class MenuItem(NamedTuple):
    """A pattern that names the entry to start."""

    pattern: str
    # A preferred entry is passed over once it has used up its boot attempts; a default one is not.
    needs_tries: bool = False


class SystemdMenu:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.root = draft, draft.root
        self.partitions = boot_partitions(self.root)
        announced = re.match(r"systemd-boot v?(\d+)", efi_variable(self.root, "LoaderInfo"))
        # None on an image, which is taken to have a current release.
        self.version = int(announced[1]) if announced else None

    def entries(self) -> list[bls.BlsEntry]:
        """In the loader's order, with those that it would hide."""
        found = [entry for at in self.partitions for entry in bls.entries(self.draft, f"{at}/loader/entries")]
        found.sort(key=lambda entry: bls.version_key(_identifier(entry.path)), reverse=True)
        keyed = [entry for entry in found if _last(entry, "sort-key")]
        keyed.sort(key=lambda entry: bls.version_key(_last(entry, "version")), reverse=True)
        keyed.sort(key=lambda entry: (_last(entry, "sort-key"), _last(entry, "machine-id")))
        ordered = keyed + [entry for entry in found if not _last(entry, "sort-key")]
        return sorted(ordered, key=lambda entry: out_of_tries(entry.path))

    def shown(self) -> list[bls.BlsEntry]:
        programs = " ".join(name for at in self.partitions for name in self.root.names(f"{at}/EFI/systemd"))
        built_for = re.findall(r"systemd-boot(\w+)\.efi", programs.lower())
        fitting = [
            entry
            for entry in self.entries()
            if not _identifier(entry.path).startswith("auto-")
            and (not built_for or _last(entry, "architecture").lower() in ("", *built_for))
        ]
        # Where no kernel at all is in sight, their absence says nothing about one entry.
        return [entry for entry in fitting if self._has_kernel(entry)] or fitting

    def choices(self) -> list[MenuItem]:
        """In the order in which the loader tries them, after a one-shot."""
        signs = ("loader/loader.conf", "EFI/systemd")
        esp = next((at for at in self.partitions for sign in signs if self.root.exists(f"{at}/{sign}")), "/efi")
        settings = bls.BlsEntry("", self.draft.read(f"{esp}/loader/loader.conf") or "")
        found = [
            MenuItem(efi_variable(self.root, "LoaderEntryPreferred"), needs_tries=True),
            MenuItem(efi_variable(self.root, "LoaderEntryDefault")),
            MenuItem(_last(settings, "preferred"), needs_tries=True),
            MenuItem(_last(settings, "default")),
        ]
        saved = efi_variable(self.root, "LoaderEntryLastBooted")
        return [
            choice._replace(pattern=saved) if choice.pattern.lower() == "@saved" else choice
            for choice in found
            if not (choice.needs_tries and self._is_before(_PREFERRED_SINCE))
        ]

    def names(self, choice: MenuItem, path: str) -> bool:
        known_as = {_identifier(path), posixpath.basename(path).lower()}
        if self._is_before(_IDS_END_IN_CONF_SINCE):
            known_as.add(_identifier(path).rpartition(".")[0])
        matches = any(fnmatchcase(name, choice.pattern.lower()) for name in known_as)
        return matches and not (choice.needs_tries and out_of_tries(path))

    def default(self, one_shot: str = "") -> bls.BlsEntry | None:
        """Refuses where the loader would, or might, start something that has no entry file."""
        entries = self.shown()
        folders = [f"{at}/EFI/Linux" for at in self.partitions]
        images = [f"{at}/{name}" for at in folders for name in self.root.names(at) if name.lower().endswith(".efi")]
        for choice in [MenuItem(one_shot), *self.choices()]:
            if choice.pattern.lower().startswith("auto-"):
                raise Refusal(f"systemd-boot is set to start {choice.pattern}, which is not this system.")
            _refuse_images([path for path in images if self.names(choice, path)])
            named = next((entry for entry in entries if self.names(choice, entry.path)), None)
            if named:
                return named
        _refuse_images(images)
        return next(iter(entries), None)

    def _is_before(self, release: int) -> bool:
        return self.version is not None and self.version < release

    def _has_kernel(self, entry: bls.BlsEntry) -> bool:
        kernel = (_last(entry, "linux") or _last(entry, "efi") or _last(entry, "uki")).replace("\\", "/")
        partition = entry.path.rpartition("/loader/entries/")[0]
        return bool(_last(entry, "uki-url")) or self.root.is_file(f"{partition}/{kernel}")


def out_of_tries(path: str) -> bool:
    counter = _COUNTER.search(path)
    return counter is not None and int(counter[1]) == 0


def _identifier(path: str) -> str:
    """The ending is part of it, and so of the order: arch.conf comes before arch-lts.conf."""
    return _COUNTER.sub("", posixpath.basename(path)).lower()


def _last(entry: bls.BlsEntry, key: str) -> str:
    return "".join(entry.values(key)[-1:]).strip("\"'")


def _refuse_images(images: list[str]) -> None:
    if images:
        raise unified_image(f"{images[0]} is a unified kernel image, whose command line is built in.")
