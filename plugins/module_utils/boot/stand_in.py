"""An /etc/kernel/cmdline of our making, for as long as a new kernel must not copy the running command line."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ..errors import FleetclockError
from ..kernel import cmdline
from . import detect
from .files import journal, sites, template, writer
from .files.journal import Journal, Record, digest
from .files.plan import Draft, Plan
from .files.root import Root
from .loaders.base import TRIAL_KEY, Loader


def before_trial(loader: Loader) -> None:
    """It is made in advance, since nobody may come back to a host that is on trial."""
    if loader.takes_template() and template.text_for_future_kernels(loader.draft) is None:
        loader.draft.write(template.PATH, template.made_from(loader.next_cmdline(one_shot=False)))


def while_needed(draft: Draft, names: list[str]) -> bool:
    """Keeps or makes it if the running kernel has arguments of ours that the draft has taken back."""
    root = draft.root
    if not root.live or template.text_for_future_kernels(draft) is not None:
        return False
    on_trial, running = root.running_value(TRIAL_KEY) is not None, cmdline.clocksource(root.running_cmdline())
    if not (on_trial or running in names or root.exists(template.PATH)):
        return False
    text = _without_our_arguments(draft, names)
    if text is None or (not on_trial and running == cmdline.clocksource(text)):
        return False
    draft.write(template.PATH, text)
    draft.note(
        f"{template.PATH} stays for now, without the argument: a kernel installed before the next reboot would "
        "otherwise copy it from /proc/cmdline. Running this again after that reboot removes the file."
    )
    return True


def record(root: Root, plan: Plan) -> None:
    """Journals a trial's making or removing of the file, and leaves the rest of the journal as it is."""
    path = root.resolve(template.PATH)
    change = next((change for change in plan.changes if change.path == path), None)
    if change is None:
        return
    plan.journal_before = journal.load(root)
    known = plan.journal_before or Journal(complete=True)
    files = {other: found for other, found in known.files.items() if other != path}
    if change.after is None:
        plan.journal_during = known
        plan.journal_after = replace(known, files=files) if known.name or not known.complete else None
        return
    files[path] = Record(created=True, original=None, untouched=[digest(change.after)], theirs={})
    folders = {*known.created_folders, *writer.missing_folders(root, path), *writer.missing_folders(root, journal.PATH)}
    plan.journal_during = replace(known, files=files, created_folders=sorted(folders), template_was_stale=False)
    plan.journal_after = plan.journal_during


def _without_our_arguments(draft: Draft, names: list[str]) -> str | None:
    """From the file that we made, or else from the default entry. None where new entries need no template."""
    usual = None
    with suppress(FleetclockError):
        loader = detect.booting_loader(draft.copy(), force=True)
        usual = loader.next_cmdline(one_shot=False) if loader.takes_template() else None
    ours = draft.root.read(template.PATH)
    if ours is None:
        return usual and template.made_from(usual)
    return sites.take_back(ours, template.find_sites(ours), names, lambda _site: cmdline.selectors(usual or ""))
