"""systemd-boot, with Boot Loader Specification entries on the EFI or the extended boot partition."""

from __future__ import annotations

import posixpath
import re
from functools import partial

from ....errors import FleetclockError
from ...files import bls, sites, template
from ...files.efi import efi_text, efi_variable, efi_variable_path
from ...files.plan import Medium
from ...files.root import decode
from ...files.template import Origin
from ...refusal import Refusal
from .. import template_generator
from ..base import TRIAL_KEY, BootFile, Loader, boot_partitions
from .menu import SystemdMenu, out_of_tries

# With no sort-key and a leading '-', it sorts below every entry that has boot attempts left.
_TRIAL_FILE = "-fleetclock-trial.conf"
_OLDEST_WITH_THAT_ORDER = 249
_ORDERING_FIELDS = re.compile(r"(?m)^\ufeff?[ \t]*(title|version|sort-key|machine-id)[ \t].*\n?")
_ONE_SHOT = efi_variable_path("LoaderEntryOneShot")
# Non-volatile, and visible both to the loader and to the running system.
_EFI_ATTRIBUTES = b"\x07\0\0\0"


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
        return [template_generator.origin(self.draft)]

    def next_cmdline(self, one_shot: bool = True) -> str:
        return self._default(self._one_shot() if one_shot else "").cmdline()

    def select(self, name: str) -> None:
        template_generator.select(self.draft, name, self._default().cmdline())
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
