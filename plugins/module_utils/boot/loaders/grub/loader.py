"""GRUB 2, with its entries in grub.cfg (Debian, SUSE, Amazon Linux 2) or in BLS files (the Red Hat family)."""

from __future__ import annotations

import posixpath
import re
from functools import partial

from ....errors import FleetclockError
from ....kernel import cmdline
from ....kernel.masking import masked_argument
from ....records.audit import KERNEL_UPDATE, REGENERATION
from ...files import bls, sites, template
from ...files.template import Origin
from ...refusal import Refusal
from .. import generator
from ..base import BootFile, Loader, boot_partitions
from . import grubenv, handover, settings, trial
from .generator import GrubGenerator
from .menu import ENTRIES, GrubMenu

_MENUS = ("/boot/grub/grub.cfg", "/boot/grub2/grub.cfg")
_SCRIPTS = "/etc/grub.d"
# A stub on the EFI partition has neither: it only points to the real menu.
_HAS_ENTRIES = re.compile(r"(?m)^[^#\n]*\b(menuentry|blscfg)\b")
_PRINTS_ITSELF = re.compile(r"#!.*\nexec tail -n \+3 \$0\r?\n")
_EFI_VENDORS = {"rhel": "redhat", "ol": "redhat"}


class Grub(Loader):
    name = "grub"
    generator = GrubGenerator
    passes_initrd = False

    def location(self) -> str | None:
        return next(iter(self._menu_paths()), None)

    def doubt(self) -> str | None:
        # GRUB names the kernel in BOOT_IMAGE, except to Xen, which gets the word "placeholder" or is dom0.
        if self.root.running_value("BOOT_IMAGE") is None and not self._under_xen():
            return "/proc/cmdline has no BOOT_IMAGE, as after a direct kernel boot, a network boot or kexec"
        lines = [site.cmdline for file in self.files() for site in file.find_sites(self.draft.read(file.path) or "")]
        running = self.root.running_value("root")
        if running not in {cmdline.value(line, "root") for line in lines}:
            return f"no entry has the running kernel's {masked_argument('root', running)}"
        if self._runs_foreign_kernel():
            return "the running kernel is in no entry and has no modules here, as when a provider boots its own"
        return None

    def files(self) -> list[BootFile]:
        menus = self._menus()
        found = [BootFile(template.PATH, template.find_sites)] if any(menu.uses_bls for menu in menus) else []
        found += [_environment_file(menu) for menu in menus]
        for menu in menus:
            found += self._script_files(menu)
            found += [BootFile(entry.path, partial(_bls_sites, menu, entry.path, False)) for entry in menu.own_bls()]
        return found

    def takes_template(self) -> bool:
        menus = self._menus()
        in_bls = any(menu.uses_bls for menu in menus)
        return in_bls and (self.root.exists(template.PATH) or not self._by_kernelopts(menus))

    def future_cmdline(self) -> str:
        text = template.text_for_future_kernels(self.draft) if self._menus()[0].uses_bls else None
        return settings.future_cmdline(self.draft) if text is None else text

    def origins(self) -> list[Origin]:
        menu = self._menus()[0]
        # A kernel update runs the generator where the entries are in the menu, or the template is out of date.
        regenerates = not menu.uses_bls or GrubGenerator(self.draft).is_due()
        found = [generator.template_origin(self.draft)] if not regenerates and self.takes_template() else []
        if any(map(self.root.exists, settings.files(self.draft))):
            line = settings.future_cmdline(self.draft, self._under_xen())
            found.append(Origin(KERNEL_UPDATE if regenerates else REGENERATION, settings.MAIN, line))
        return [origin._replace(cmdline=sites.expand(origin.cmdline, menu.variables)) for origin in found]

    def next_cmdline(self, one_shot: bool = True) -> str:
        menu = self._menus()[0]
        self._check_handovers([menu])
        line = menu.cmdline_of(menu.default(one_shot))
        if line is None:
            raise FleetclockError(f"The next entry of {menu.path} does not boot this system. Check GRUB's default.")
        return line

    def select(self, name: str) -> None:
        menus = self._menus()
        default_cmdline = self._check(menus)
        tuned = cmdline.clocksource(menus[0].variables.get("tuned_params", ""))
        if tuned not in (None, name):
            argument = masked_argument("clocksource", tuned)
            self.draft.note(f"TuneD's profile sets {argument}, which may win in future kernels' entries.")
        settings.select(self.draft, name)
        if self.takes_template():
            generator.select_in_template(self.draft, name, default_cmdline)
        # Each step reads the menus anew, so an entry that gets the argument through a variable is left as it is.
        for menu in menus:
            self._select_in(_environment_file(menu), name)
        for menu in self._menus():
            for file in self._script_files(menu):
                self._select_in(file, name)
        for menu in self._menus():
            for entry in menu.own_bls():
                # Red Hat's GRUB reads an entry's first `options` line, and upstream's reads them all.
                for first_only in (True, False):
                    self._select_in(BootFile(entry.path, partial(_bls_sites, menu, entry.path, first_only)), name)

    def one_shot_obstacle(self) -> str | None:
        return trial.obstacle(self._menus()[0])

    def arm_trial(self, name: str) -> None:
        self._check(self._menus())
        trial.arm(self._menus()[0], name)

    def disarm_trial(self) -> None:
        for path in self._menu_paths():
            trial.disarm(self.draft, path)

    def _under_xen(self) -> bool:
        is_dom0 = "control_d" in (self.root.read("/proc/xen/capabilities") or "")
        return is_dom0 or self.root.running_value("placeholder") is not None

    def _runs_foreign_kernel(self) -> bool:
        image = posixpath.basename(self.root.running_value("BOOT_IMAGE") or "")
        if not image or any(image in menu.kernel_names() for menu in self._menus()):
            return False
        installed = self.root.names("/lib/modules")
        release = (self.root.read("/proc/sys/kernel/osrelease") or "").strip()
        return bool(installed and release) and release not in installed

    def _check_handovers(self, menus: list[GrubMenu]) -> None:
        for menu in menus:
            handover.check_menu(menu)
        scripts = [*_MENUS, *filter(self._is_vendors, self._on_efi_partitions())]
        for path in scripts:
            if not self._with_entries([path]):
                handover.check_stub(self.draft, path)

    def _select_in(self, file: BootFile, name: str) -> None:
        text = self.draft.read(file.path)
        if text is not None and file.find_sites(text):
            self.draft.write(file.path, file.refit(text, sites.select(file.path, text, file.find_sites, name)))

    def _check(self, menus: list[GrubMenu]) -> str:
        """Refuses what would defeat the edit, and gives the default entry's command line."""
        self._check_handovers(menus)
        for menu in menus:
            if self.root.exists(f"{menu.path}.sig"):
                raise Refusal(f"{menu.path} is signed, and GRUB would reject it after an edit.")
            if menu.uses_bls:
                self._check_bls(menu)
        line = menus[0].cmdline_of(menus[0].default())
        if line is None:
            where = f"{menus[0].path} and {ENTRIES}" if menus[0].uses_bls else menus[0].path
            raise Refusal(f"The default entry in {where} is missing, or does not load this system's kernel itself.")
        if sites.looks_like_rescue("", line):
            self.draft.note(f"The default entry of {menus[0].path} is a rescue entry, and those are left alone.")
        return line

    def _check_bls(self, menu: GrubMenu) -> None:
        if self.root.link_target(menu.environment_path) and not self.root.exists(menu.environment_path):
            raise FleetclockError(f"{menu.environment_path} links to a missing file. Mount the EFI partition.")
        if not menu.variables.get("blsdir", ENTRIES).rstrip("/").endswith("/loader/entries"):
            raise Refusal(f"blsdir in {menu.environment_path} takes the entries from elsewhere than {ENTRIES}.")
        for entry in menu.own_bls():
            if not entry.sites():
                raise Refusal(f"{entry.path} has no options line to add to.")
            # blscfg pastes the options into a script.
            bare = re.sub(r""""[^"]*"|'[^']*'|\\.""", "x", entry.cmdline(menu.variables))
            if re.search(r"""[;&|<>{}'"]|(^|\s)#""", bare):
                raise Refusal(
                    f"{entry.path} has an open quote or a bare one of ; & | < > {{ }} # in its options, where GRUB "
                    "stops reading them. Put a backslash before it."
                )

    def _by_kernelopts(self, menus: list[GrubMenu]) -> bool:
        """Release 8 gives a new kernel's entry `$kernelopts`, and never looks at /proc/cmdline."""
        in_use = any("kernelopts" in entry.value("options") for menu in menus for entry in menu.own_bls())
        release_8 = self.root.os_release().get("VERSION_ID", "").partition(".")[0] == "8"
        return any("kernelopts" in menu.environment for menu in menus) and (in_use or release_8)

    def _script_files(self, menu: GrubMenu) -> list[BootFile]:
        """The menu, and the hand-written entries that it includes or is regenerated from."""
        scripts = [path for path in self.draft.files_in(_SCRIPTS, "") if re.search(r"/\d+[\w-]*$", path)]
        paths = [path for path in scripts if _PRINTS_ITSELF.match(self.draft.read(path) or "")]
        paths += [menu.custom_path, menu.path]
        return [BootFile(path, partial(menu.find_sites, path)) for path in paths]

    def _menus(self) -> list[GrubMenu]:
        return [GrubMenu(self.draft, path) for path in self._menu_paths()]

    def _menu_paths(self) -> list[str]:
        """Every full menu, since an image may boot by BIOS and by EFI. The one in use comes first."""
        on_disk = self._with_entries(list(_MENUS))
        on_esp = self._with_entries(self._on_efi_partitions())
        ours = list(filter(self._is_vendors, on_esp))
        if not ours:
            fallback = [path for path in on_esp if path.split("/")[-2].lower() == "boot"]
            ours = on_esp if len(on_esp) == 1 and not on_disk else fallback
        by_efi = self.root.live and self.root.exists("/sys/firmware/efi")
        unique: dict[str, str] = {}
        for path in ours + on_disk if by_efi else on_disk + ours:
            unique.setdefault(self.root.resolve(path), path)
        return list(unique.values())

    def _on_efi_partitions(self) -> list[str]:
        """Where a grub.cfg may be, for any system."""
        folders = [f"{partition}/EFI" for partition in boot_partitions(self.root)]
        return [f"{folder}/{name}/grub.cfg" for folder in folders for name in self.root.names(folder)]

    def _is_vendors(self, path: str) -> bool:
        system = self.root.os_release().get("ID", "").partition("-")[0]
        return path.split("/")[-2].lower() in (system, _EFI_VENDORS.get(system))

    def _with_entries(self, paths: list[str]) -> list[str]:
        return [path for path in paths if _HAS_ENTRIES.search(self.draft.read(path) or "")]


def _environment_file(menu: GrubMenu) -> BootFile:
    return BootFile(menu.environment_path, grubenv.sites, partial(grubenv.refit, menu.environment_path))


def _bls_sites(menu: GrubMenu, path: str, first_only: bool, text: str) -> list[sites.Site]:
    return bls.BlsEntry(path, text).sites(menu.variables, first_only)
