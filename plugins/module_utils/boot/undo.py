"""Works out the boot files as they would be without our argument."""

from __future__ import annotations

import re
from contextlib import suppress

from ..errors import FleetclockError
from ..kernel import cmdline
from . import detect
from .files import bls, sites, template
from .files.journal import Journal, Record, digest
from .files.plan import Draft
from .loaders.base import TRIAL_KEY, BootFile, Loader, boot_partitions

_TRIAL_ARGUMENTS = re.compile(rf" {re.escape(TRIAL_KEY)}=(\S+) clocksource=\1(?!\S)")


def take_back(draft: Draft, journal: Journal) -> None:
    """A file that nobody has touched gets its backup; any other loses our argument alone."""
    names = journal.names or detect.marked_names(draft)
    if names:
        _remove_arguments(draft, journal, names)
    drop_created(draft, journal)
    _mend_copies_of_a_trial(draft)


def drop_created(draft: Draft, journal: Journal) -> None:
    """Removes the files that we made, unless someone has put something of theirs in them."""
    for path, record in journal.files.items():
        text = draft.read(path)
        if record.created and (not text or digest(text) in record.untouched):
            draft.write(path, None)


def _remove_arguments(draft: Draft, journal: Journal, names: list[str]) -> None:
    detect.check_boot_is_mounted(draft.root)
    loaders = detect.installed(draft)
    if not loaders and any(not path.startswith("/etc/") for path in journal.files):
        raise FleetclockError(
            f"The boot files that fleetclock edited are not there: {', '.join(sorted(journal.files))}. "
            "Mount /boot and the EFI partition, and run again."
        )
    settled = {path for path, record in journal.files.items() if _restore(draft, path, record)}
    for generator in detect.generators(draft):
        generator.take_back()
    for loader in loaders:
        for file in loader.files():
            path = draft.root.resolve(file.path)
            if path not in settled:
                settled.add(path)
                _remove_argument(loader, file, names, journal.files.get(path))


def _mend_copies_of_a_trial(draft: Draft) -> None:
    """A kernel that was installed during a trial boot, with no template in place, has the trial's arguments."""
    for partition in boot_partitions(draft.root):
        for entry in bls.entries(draft, f"{partition}/loader/entries"):
            draft.write(entry.path, _TRIAL_ARGUMENTS.sub("", entry.text))


def _restore(draft: Draft, path: str, record: Record) -> bool:
    if record.original is None or digest(draft.read(path)) not in record.untouched:
        return False
    draft.write(path, record.original)
    return True


def _remove_argument(loader: Loader, file: BootFile, names: list[str], record: Record | None) -> None:
    text = loader.draft.read(file.path)
    if not text or not any(cmdline.argument_for(name) in text for name in names):
        return
    # A line that we have not seen was made from the templates, which are free of our argument by now.
    inherited: list[str] = []
    if file.path != template.PATH:
        with suppress(FleetclockError):
            inherited = cmdline.selectors(loader.future_cmdline())
    known = record.theirs if record else {}
    edited = sites.take_back(text, file.find_sites(text), names, lambda site: known.get(site.key, inherited))
    if edited != text:
        loader.draft.write(file.path, file.refit(text, edited))
