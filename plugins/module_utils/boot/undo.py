"""Works out the boot files as they would be without our argument."""

from __future__ import annotations

from contextlib import suppress

from ..errors import FleetclockError
from . import cmdline, detect, grub_settings, sites, template
from .journal import Journal, Record, digest
from .loader import BootFile, Loader
from .plan import Draft


def take_back(draft: Draft, journal: Journal) -> None:
    """A file that nobody has touched gets its backup; any other loses our argument alone."""
    names = journal.names or grub_settings.marked_names(draft)
    if not names:
        return
    detect.check_boot_is_mounted(draft.root)
    loaders = detect.installed(draft)
    if not loaders and any(not path.startswith("/etc/") for path in journal.files):
        raise FleetclockError(
            f"The boot files that fleetclock edited are not there: {', '.join(sorted(journal.files))}. "
            "Mount /boot and the EFI partition, and run again."
        )
    settled = {path for path, record in journal.files.items() if _restore(draft, path, record)}
    grub_settings.take_back(draft)
    for loader in loaders:
        for file in loader.files():
            path = draft.root.resolve(file.path)
            if path not in settled:
                settled.add(path)
                _remove_argument(loader, file, names, journal.files.get(path))
    for path, record in journal.files.items():
        text = draft.read(path)
        if record.created and (not text or digest(text) in record.untouched):
            draft.write(path, None)


def outlast_running_cmdline(draft: Draft, names: list[str]) -> bool:
    """Keeps the template that we made while a new kernel would otherwise inherit our argument from /proc/cmdline."""
    ours = draft.root.read(template.PATH)
    if not draft.root.live or ours is None or template.text_for_future_kernels(draft) is not None:
        return False
    theirs: list[str] = []
    with suppress(FleetclockError):
        theirs = cmdline.selectors(detect.booting_loader(draft, force=True).next_cmdline())
    kept = sites.take_back(ours, template.find_sites(ours), names, lambda _site: theirs)
    if cmdline.clocksource(draft.root.running_cmdline()) == cmdline.clocksource(kept):
        return False
    draft.write(template.PATH, kept)
    draft.note(
        f"{template.PATH} stays for now, without the argument: a kernel installed before the next reboot would "
        "otherwise copy it from /proc/cmdline. Running this again after that reboot removes the file."
    )
    return True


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
