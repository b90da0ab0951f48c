"""Makes a clocksource last across boots, and takes that back. Planning never writes; `apply` does."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ..errors import FleetclockError
from ..kernel import cmdline
from . import detect, effect, owners, rewriters, stand_in, tpm, undo, unit
from .files import journal, sites, template, writer
from .files.journal import Journal, Record, digest
from .files.plan import Draft, FileEdit, Plan, current, staged_path
from .files.root import Root
from .loaders.generator import templates_without_generator
from .manifest import PATH as MANIFEST
from .refusal import Refusal

METHODS = ("cmdline", "unit")
_USE = {
    "cmdline": "Use clocksource_persist=cmdline.",
    "unit": "Use clocksource_persist=unit, which leaves the command line alone.",
    "none": "clocksource_persist=none switches until the next boot.",
}


class Persisted(NamedTuple):
    name: str
    method: str


def persisted(root: Root) -> Persisted | None:
    found = journal.load(root)
    return Persisted(found.name, found.method) if found and found.name and found.method else None


def own_argument(root: Root) -> str | None:
    """The name that we have put on the command line. Beside a TPM, it stays there under a unit."""
    found = journal.load(root)
    return found.names[-1] if found and found.names else None


def plan_persist(
    root: Root, name: str, method: str, force: bool = False, manifest: str | None = None, *, reboots: bool = False
) -> Plan:
    """`auto` is always a unit, since no command line can choose by platform. `manifest` is for `bake`."""
    cmdline.validate_name(name)
    if method not in METHODS:
        raise FleetclockError(f"{method!r} is not a way to persist. Set clocksource_persist to cmdline, unit or none.")
    wanted = Persisted(name, "unit" if name == unit.AUTO else method)
    try:
        return _plan(root, wanted, force, manifest)
    except Refusal as refusal:
        raise FleetclockError(_with_ways_forward(root, refusal, wanted, force, reboots=reboots)) from None


def _with_ways_forward(root: Root, refusal: Refusal, wanted: Persisted, force: bool, *, reboots: bool) -> str:
    """Each setting that it offers has been tried."""

    def obstacle(choice: Persisted, forced: bool) -> FleetclockError | None:
        try:
            _plan(root, choice, forced)
        except FleetclockError as error:
            return error
        return None

    other = wanted._replace(method="unit" if wanted.method == "cmdline" else "cmdline")
    method = other.method if wanted.name != unit.AUTO and not obstacle(other, force) else None
    may_force = bool(refusal.force_if) and not force
    further = obstacle(wanted, forced=True) if may_force else None
    may_force = may_force and not further
    if root.live and not (method or may_force or isinstance(refusal, owners.Owned)):
        method = "none"
    parts = [str(refusal), *([f"Besides: {further}"] if further else []), *([_USE[method]] if method else [])]
    lines = [" ".join(parts + [f"If {refusal.force_if}, set clocksource_force."] * may_force)]
    if isinstance(refusal, owners.Owned):
        name = "tsc" if wanted.name == unit.AUTO else wanted.name
        lines.append(f"To set {name} through the system's own settings: {refusal.recipe_for(name)}")
    # Neither a unit nor a choice that does not last can be tried by a reboot.
    if reboots and method in ("unit", "none"):
        lines.append("With that clocksource_persist, leave out clocksource_reboot.")
    return "\n".join(lines)


def plan_revert(root: Root) -> Plan:
    return _plan(root, None, force=False)


def revert_obstacle(root: Root, plan: Plan) -> str | None:
    """Why the host may not come up again after this revert."""
    if plan.refresh and plan.refresh.untried:
        return f"{plan.refresh.untried} Revert without clocksource_reboot, or set clocksource_force."
    sign = tpm.evidence(root) if plan.changes_cmdline else None
    if not sign:
        return None
    return (
        f"{sign} shows that a disk unlocks through the TPM, and taking the argument off the command line can lock it "
        "out. Revert without clocksource_reboot, and then renew the TPM's policy or reboot with the passphrase at "
        "hand. If the policy covers neither the command line nor the boot files, set clocksource_force."
    )


def apply(root: Root, plan: Plan, backups: bool = True) -> None:
    """Without `backups` the journal holds no file's content, and a revert takes back our argument alone."""
    if not plan.changed:
        return
    during, after = plan.journal_during, plan.journal_after
    if not backups:
        during, after = during and during.without_backups(), after and after.without_backups()
    with writer.locked(root):
        _check_still_valid(root, plan)
        _stage(root, plan, during)
        try:
            if plan.effect.trial:
                # The loader must never be sent to an entry that it cannot see.
                for change in plan.changes:
                    writer.commit(root, change)
            else:
                writer.commit(root, *plan.changes)
            if plan.refresh:
                plan.refresh.run()
            if during:
                _finish(root, during, after)
        except OSError as error:
            raise FleetclockError(
                f"The edit stopped at {error.filename or 'a boot file'}: {error.strerror}. Every file is whole. "
                "Repair the cause, then run tune to finish the edit or revert to undo it."
            ) from error


def without_trial(root: Root) -> Draft:
    draft = Draft(root)
    for loader in detect.every_loader(draft):
        loader.disarm_trial()
    return draft


def _plan(root: Root, wanted: Persisted | None, force: bool, manifest: str | None = None) -> Plan:
    if wanted:
        owners.refuse_if_owned(root, only_etc=True)
    before = journal.load(root)
    known = before or Journal(complete=True)
    found = without_trial(root)
    clean = found.copy()
    undo.take_back(clean, known)
    earlier = known.names or detect.marked_names(found)
    draft, names, loader = _draft_cmdline(found, clean, earlier, wanted, force)
    has_stand_in = not names and stand_in.while_needed(draft, earlier)
    records = _records(found, clean, draft, known) if names or earlier or has_stand_in or known.files else {}
    if wanted and wanted.method == "unit":
        unit.select(draft, wanted.name)
    else:
        unit.take_back(draft)
    if manifest or not wanted:
        draft.write(MANIFEST, manifest)
    plan = draft.plan(loader)
    if wanted:
        owners.refuse_stores(plan.changes)
    plan.journal_before, plan.effect = before, effect.between(found, draft)
    plan.leftovers += filter(root.exists, (staged_path(journal.PATH), writer.LOCK))
    plan.leftovers += writer.leftovers(root)
    during = _journal_during(root, plan, wanted, sorted({*earlier, *names}), records)
    files = {path: record for path, record in records.items() if names or (has_stand_in and _is_template(root, path))}
    after = replace(during, complete=True, names=names, files=files) if wanted or files else None
    _add_refresh(plan, found, draft, names, strict=bool(names) and not force)
    if plan.changes or plan.refresh or not known.complete or (before and _gist(before) != _gist(after)):
        plan.journal_during, plan.journal_after = during, after
    _check_writable(root, plan)
    return plan


def _add_refresh(plan: Plan, found: Draft, draft: Draft, names: list[str], *, strict: bool) -> None:
    known = plan.journal_before or Journal(complete=True)
    # Without an argument of ours, before or after, the boot loader need not even be readable.
    if not (names or known.names or detect.marked_names(found)):
        return
    try:
        detect.refuse_if_owned(draft)
    except owners.Owned as owned:
        plan.notes.append(f"{owned} Those entries keep their arguments until that tool writes them anew.")
    plan.refresh = next(filter(None, (each.refresh(found, known, names) for each in detect.installed(draft))), None)
    if plan.refresh:
        plan.effect = plan.effect._replace(cmdline=True)
    if plan.refresh and plan.refresh.untried:
        if strict:
            raise Refusal(
                f"{plan.refresh.untried} Boot with those settings first.", force_if="they are known to be right"
            )
        plan.notes.append(plan.refresh.untried)


def _draft_cmdline(
    found: Draft, clean: Draft, earlier: list[str], wanted: Persisted | None, force: bool
) -> tuple[Draft, list[str], str | None]:
    """The boot files as they are to be, the names that they then carry from us, and the loader that was edited."""
    root = found.root
    if wanted and wanted.method == "cmdline":
        # Files that carry this name already stay as they are, wherever a generator has put the argument since.
        draft = (found if earlier == [wanted.name] else clean).copy()
        loader = detect.select(draft, wanted.name, force)
        menus = [path for each in detect.installed(draft) for path in each.without_generator()]
        templates = templates_without_generator(draft)
        rewriters.check(draft, draft.differences(found), [*menus, *templates], force=force)
        if draft.differences(found) and not force:
            tpm.refuse_if_sealed(root)
        elif draft.differences(found) and tpm.evidence(root):
            draft.note(tpm.WARNING)
        # After the TPM's check: a host whose line only lacks the indent gets no new command line.
        for generator in detect.generators(draft):
            generator.tidy()
        return draft, [wanted.name], loader.name
    draft = clean.copy()
    sign = not all(_is_template(root, path) for path in clean.differences(found)) and tpm.evidence(root)
    if not sign:
        return draft, [], None
    if not wanted or (wanted.name == unit.AUTO and force):
        draft.note(tpm.WARNING)
        return draft, [], None
    # Not even force takes the argument out: a reboot into a unit needs force too, and says nothing about the TPM.
    draft = found.copy()
    draft.note(tpm.unit_beside_argument(sign, earlier, wanted.name))
    return draft, earlier, None


def _is_template(root: Root, path: str) -> bool:
    return path == root.resolve(template.PATH)


def _gist(content: Journal | None) -> tuple[object, ...] | None:
    return (content.name, content.method, content.names, bool(content.files)) if content else None


def _records(found: Draft, clean: Draft, draft: Draft, known: Journal) -> dict[str, Record]:
    """For each boot file: its state without our argument, and the states that this run leads through."""
    root = draft.root
    finders = {root.resolve(file.path): file.find_sites for one in detect.installed(draft) for file in one.files()}
    records = {}
    generators = [*detect.generators(found), *detect.generators(draft)]
    templates = [template.PATH, *(path for generator in generators for path in generator.files())]
    for path in {*finders, *map(root.resolve, templates)}:
        original, now, after = clean.read(path), found.read(path), draft.read(path)
        if original == now == after and (original is None or path not in finders):
            continue
        states = [original, now, after]
        if original is None and _is_template(root, path) and after:
            # We made it from an entry or the vendor's copy; less our argument, it is still ours to remove.
            last = sites.own_words(after, template.find_sites(after)[0])[-1:]
            states += [sites.without(after, word) for word in last]
        earlier = known.files[path].untouched if original is None and path in known.files else []
        lines = finders[path](original) if original and path in finders else []
        records[path] = Record(
            created=original is None,
            original=None if original == now == after else original,
            untouched=sorted({*earlier, *map(digest, states)}),
            theirs={line.key: [word.value for word in sites.own_words(original or "", line)] for line in lines},
        )
    return records


def _journal_during(
    root: Root, plan: Plan, wanted: Persisted | None, names: list[str], records: dict[str, Record]
) -> Journal:
    known = plan.journal_before or Journal(complete=True)
    written = [journal.PATH, *(change.path for change in plan.changes if change.after is not None)]
    folders = {folder for path in written for folder in writer.missing_folders(root, path)}
    is_stale = any(generator.is_due() for generator in detect.generators(Draft(root)))
    return Journal(
        name=wanted.name if wanted else None,
        method=wanted.method if wanted else None,
        names=names,
        files=records,
        created_folders=sorted({*known.created_folders, *folders}),
        template_was_stale=is_stale if known.complete else known.template_was_stale,
    )


def _journal_change(root: Root, content: Journal | None) -> FileEdit:
    return FileEdit(root.resolve(journal.PATH), None, content.text() if content else None)


def _check_writable(root: Root, plan: Plan) -> None:
    record = [_journal_change(root, plan.journal_during)] if plan.journal_during else []
    writer.check_writable(root, [*plan.changes, *record])


def _check_still_valid(root: Root, plan: Plan) -> None:
    moved = [change.path for change in plan.changes if current(root, change.path, change.medium) != change.before]
    if plan.journal_during and journal.load(root) != plan.journal_before:
        moved.append(journal.PATH)
    if moved:
        raise FleetclockError(f"{moved[0]} changed while the edit was being planned. Nothing was written; run again.")


def _store(root: Root, content: Journal | None) -> None:
    change = _journal_change(root, content)
    writer.stage(root, change, new_mode=0o600)
    writer.commit(root, change)


def _stage(root: Root, plan: Plan, during: Journal | None) -> None:
    """All that needs space happens here, before any boot file is replaced."""
    paths = [journal.PATH, *plan.paths]
    new_folders = [folder for path in paths for folder in writer.missing_folders(root, path)]
    path = journal.PATH
    try:
        if during:
            _store(root, during)
        # The lock is ours by now, and goes when we release it.
        writer.remove_leftovers(root, sorted({*plan.leftovers} - {writer.LOCK}))
        for change in plan.changes:
            path = change.path
            writer.stage(root, change)
        writer.settle_staged(root, plan.changes)
    except OSError as error:
        for change in (_journal_change(root, None), *plan.changes):
            writer.unstage(root, change)
        with suppress(OSError):
            if during:
                _store(root, plan.journal_before)
            writer.remove_empty_folders(root, new_folders)
        raise FleetclockError(
            f"Cannot write {path}: {error.strerror}. Nothing was changed. Free space or repair the file system."
        ) from error


def _finish(root: Root, during: Journal, after: Journal | None) -> None:
    if root.resolve(template.PATH) in during.files:
        for generator in detect.generators(Draft(root)):
            generator.keep_due(during.template_was_stale)
    # Once while the journal still lists them, and once for those that held the journal.
    writer.remove_empty_folders(root, during.created_folders)
    _store(root, after)
    if after is None:
        writer.remove_empty_folders(root, [*during.created_folders, posixpath.dirname(journal.PATH)])
