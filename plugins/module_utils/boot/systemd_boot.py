"""systemd-boot, with Boot Loader Specification entries on the EFI or the extended boot partition."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from functools import partial

from ..errors import FleetclockError
from . import bls, sites, template
from .loader import (
    TRIAL_KEY,
    BootFile,
    Loader,
    Origin,
    boot_partitions,
    efi_text,
    efi_variable,
    efi_variable_path,
    not_editable,
)
from .plan import Medium
from .root import decode

# With no sort-key and a leading '-', it sorts below every other entry and so never becomes the default.
_TRIAL_FILE = "-fleetclock-trial.conf"
_OLDEST_WITH_THAT_ORDER = 249
_ORDERING_FIELDS = re.compile(r"(?m)^\ufeff?[ \t]*(title|version|sort-key|machine-id)[ \t].*\n?")
_ONE_SHOT = efi_variable_path("LoaderEntryOneShot")
# Non-volatile, and visible both to the loader and to the running system.
_EFI_ATTRIBUTES = b"\x07\0\0\0"


class SystemdBoot(Loader):
    name = "systemd-boot"

    def location(self) -> str | None:
        partitions = boot_partitions(self.root)
        signs = [f"{at}/{sign}" for sign in ("loader/loader.conf", "EFI/systemd") for at in partitions]
        # GRUB reads /boot/loader/entries too, so that folder alone proves nothing.
        announced = efi_variable(self.root, "LoaderInfo").startswith(self.name)
        signs += [f"{at}/loader/entries" for at in partitions if at != "/boot" or announced]
        return next((sign for sign in signs if self.root.exists(sign)), None)

    def doubt(self) -> str | None:
        if not efi_variable(self.root, "LoaderInfo").startswith(self.name):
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
        return [template.origin(self.draft)]

    def next_cmdline(self, one_shot: bool = True) -> str:
        return self._default(self._one_shot() if one_shot else "").cmdline()

    def select(self, name: str) -> None:
        template.select(self.draft, name, self._default().cmdline())
        for entry in self._own():
            if not entry.sites():
                # An options line would replace a command line that is built into the image.
                self.draft.note(f"{entry.path} has no options line, and is left alone.")
            self.draft.write(entry.path, sites.select(entry.path, entry.text, partial(_sites, entry.path), name))

    def one_shot_obstacle(self) -> str | None:
        version = re.match(r"systemd-boot v?(\d+)", efi_variable(self.root, "LoaderInfo"))
        if not version or int(version[1]) < _OLDEST_WITH_THAT_ORDER:
            return f"systemd-boot before {_OLDEST_WITH_THAT_ORDER} could take the trial entry for the default"
        if any(fnmatchcase(_TRIAL_FILE, pattern) and pattern != "*" for pattern in self._default_patterns()):
            return "the default in loader.conf would match the trial entry"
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

    def _entries(self) -> list[bls.Entry]:
        """In the order of the menu."""
        found = [
            entry for at in boot_partitions(self.root) for entry in bls.entries(self.draft, f"{at}/loader/entries")
        ]
        found.sort(key=lambda entry: bls.version_key(entry.identifier), reverse=True)
        keyed = [entry for entry in found if entry.value("sort-key")]
        keyed.sort(key=lambda entry: bls.version_key(entry.value("version")), reverse=True)
        keyed.sort(key=lambda entry: (entry.value("sort-key"), entry.value("machine-id")))
        ordered = keyed + [entry for entry in found if not entry.value("sort-key")]
        # Entries that have used up their boot attempts go last.
        return sorted(ordered, key=lambda entry: bool(re.search(r"\+0+(-\d+)?\.conf$", entry.path)))

    def _own(self) -> list[bls.Entry]:
        return bls.of_this_system(self.draft, self._entries())

    def _default_patterns(self) -> list[str]:
        patterns = [efi_variable(self.root, "LoaderEntryDefault")]
        for partition in boot_partitions(self.root):
            path = f"{partition}/loader/loader.conf"
            patterns += bls.Entry(path, self.draft.read(path) or "").values("default")[-1:]
        saved = efi_variable(self.root, "LoaderEntryLastBooted")
        return [(saved if pattern == "@saved" else pattern).strip('"').lower() for pattern in patterns if pattern]

    def _default(self, one_shot: str = "") -> bls.Entry:
        entries = self._entries()
        images = [f"{at}/EFI/Linux" for at in boot_partitions(self.root)]
        images = [f"{at}/{name}" for at in images for name in self.root.names(at) if name.lower().endswith(".efi")]
        named = [
            entry
            for pattern in [one_shot.lower(), *self._default_patterns()]
            for entry in entries
            if any(fnmatchcase(entry.identifier.lower() + ending, pattern) for ending in (".conf", ""))
        ]
        if images and not named:
            raise not_editable(f"{images[0]} is a unified kernel image, whose command line is built in.")
        default = next(iter(named or entries), None)
        if default is None:
            raise not_editable(f"systemd-boot is installed at {self.location()}, but no entry of it is mounted.")
        if default not in self._own() or not default.sites():
            raise not_editable(
                f"The default entry, {default.path}, boots a unified kernel image or another system, or has no options."
            )
        return default


def _sites(path: str, text: str) -> list[sites.Site]:
    return bls.Entry(path, text).sites()
