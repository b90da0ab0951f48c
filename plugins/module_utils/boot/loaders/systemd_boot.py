"""systemd-boot, with Boot Loader Specification entries on the EFI or the extended boot partition."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple

from ...errors import FleetclockError
from ..files import bls, sites, template
from ..files.efi import efi_text, efi_variable, efi_variable_path
from ..files.plan import Draft, Medium
from ..files.root import decode
from ..files.template import Origin
from ..owners import unified_image
from ..refusal import Refusal
from . import generator
from .base import TRIAL_KEY, BootFile, Loader, boot_partitions

_IDS_END_IN_CONF_SINCE = 245
_PREFERRED_SINCE = 260
_COUNTER = re.compile(r"\+(\d+)(-\d+)?(?=\.(conf|efi)$)", re.IGNORECASE)
# With no sort-key and a leading '-', it sorts below every entry that has boot attempts left.
_TRIAL_FILE = "-fleetclock-trial.conf"
_OLDEST_WITH_THAT_ORDER = 249
_ORDERING_FIELDS = re.compile(r"(?m)^\ufeff?[ \t]*(title|version|sort-key|machine-id)[ \t].*\n?")
_ONE_SHOT = efi_variable_path("LoaderEntryOneShot")
# Non-volatile, and visible both to the loader and to the running system.
_EFI_ATTRIBUTES = b"\x07\0\0\0"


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


class SystemdBoot(Loader):
    name = "systemd-boot"

    def announced(self) -> bool:
        return efi_variable(self.root, "LoaderInfo").startswith(self.name)

    def location(self) -> str | None:
        partitions = boot_partitions(self.root)
        signs = [f"{at}/{sign}" for sign in ("loader/loader.conf", "EFI/systemd") for at in partitions]
        # GRUB reads /boot/loader/entries too, so that folder alone proves nothing.
        signs += [f"{at}/loader/entries" for at in partitions if at != "/boot" or self.announced()]
        return next((sign for sign in signs if self.root.exists(sign)), None)

    def doubt(self) -> str | None:
        if not self.announced():
            return "the firmware's LoaderInfo variable does not name systemd-boot"
        return None

    def files(self) -> list[BootFile]:
        entries = [BootFile(entry.path, partial(_sites, entry.path)) for entry in self._own()]
        return [BootFile(template.PATH, template.find_sites), *entries]

    def takes_template(self) -> bool:
        return True

    def future_cmdline(self) -> str:
        return template.text_for_future_kernels(self.draft) or ""

    def origins(self) -> list[Origin]:
        return [generator.template_origin(self.draft)]

    def next_cmdline(self, one_shot: bool = True) -> str:
        return self._default(self._one_shot() if one_shot else "").cmdline()

    def select(self, name: str) -> None:
        generator.select_in_template(self.draft, name, self._default().cmdline())
        for entry in self._own():
            if not entry.sites():
                # An options line would replace a command line that is built into the image.
                self.draft.note(f"{entry.path} has no options line, and is left alone.")
            self.draft.write(entry.path, sites.select(entry.path, entry.text, partial(_sites, entry.path), name))

    def one_shot_obstacle(self) -> str | None:
        menu = SystemdMenu(self.draft)
        if (menu.version or 0) < _OLDEST_WITH_THAT_ORDER:
            return f"systemd-boot before {_OLDEST_WITH_THAT_ORDER} could take the trial entry for the default"
        if any(menu.names(choice, _TRIAL_FILE) and choice.pattern != "*" for choice in menu.choices()):
            return "systemd-boot's default or preferred pattern would match the trial entry"
        if all(out_of_tries(entry.path) for entry in menu.shown() if not entry.path.endswith(_TRIAL_FILE)):
            return "no entry has boot attempts left, so the trial entry would become the default"
        return None

    def arm_trial(self, name: str) -> None:
        pending = self._one_shot()
        if pending:
            raise FleetclockError(
                f"LoaderEntryOneShot already names '{pending}' for the next boot. "
                "Reboot into it first, or clear it with `bootctl set-oneshot ''`."
            )
        default = self._default()
        path = posixpath.join(posixpath.dirname(default.path), _TRIAL_FILE)
        text = f"title fleetclock: one boot on {name}\n" + _ORDERING_FIELDS.sub("", default.text).lstrip("\ufeff")

        def normal_sites(text: str) -> list[sites.Site]:
            return [site._replace(rescue=False) for site in _sites(path, text)]

        self.draft.write(path, sites.select(path, text, normal_sites, name, extra=f"{TRIAL_KEY}={name}"))
        choice = _EFI_ATTRIBUTES + f"{_TRIAL_FILE}\0".encode("utf-16-le")
        self.draft.write(_ONE_SHOT, decode(choice), Medium.EFI_VARIABLE)

    def disarm_trial(self) -> None:
        if efi_variable(self.root, "LoaderEntryOneShot") == _TRIAL_FILE:
            self.draft.write(_ONE_SHOT, None, Medium.EFI_VARIABLE)
        for partition in boot_partitions(self.root):
            self.draft.write(f"{partition}/loader/entries/{_TRIAL_FILE}", None)

    def _one_shot(self) -> str:
        return efi_text(self.draft.read(_ONE_SHOT, Medium.EFI_VARIABLE)) if self.root.live else ""

    def _own(self) -> list[bls.BlsEntry]:
        return bls.of_this_system(self.draft, SystemdMenu(self.draft).entries())

    def _default(self, one_shot: str = "") -> bls.BlsEntry:
        default = SystemdMenu(self.draft).default(one_shot)
        if default is None:
            raise Refusal(f"systemd-boot is installed at {self.location()}, but no entry of it is mounted.")
        if default not in self._own() or not default.sites():
            raise Refusal(
                f"The default entry, {default.path}, boots a unified kernel image or another system, or has no options."
            )
        return default


def _sites(path: str, text: str) -> list[sites.Site]:
    return bls.BlsEntry(path, text).sites()
