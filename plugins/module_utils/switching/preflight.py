"""Works out what a host needs, and refuses what cannot be done, before any host is changed."""

from __future__ import annotations

import os
from typing import Sequence

from ..advice.advise import risk_of
from ..audit.gather import gather
from ..boot import editor, manifest, trial, unit
from ..boot.files.plan import Plan
from ..errors import FleetclockError
from ..kernel import cmdline
from ..kernel.sources import BOOT_STAND_IN, TICKING, TRAPPING
from ..records.host import type_of
from . import auto, deadman, mark
from .answers import Outlook, WhatIsOpen
from .checks import require_fit, require_harmless
from .revert import landing, source_to_restore
from .system import System

_NOT_INHERITED = "Instances that replace this one will not have this change. Run the bake playbook on their image."
_SHUTDOWN_SIGNS = ("run/nologin", "run/systemd/shutdown/scheduled")


def what_is_open(system: System) -> WhatIsOpen:
    found = mark.read(system.root)
    return {
        "mark": found._asdict() if found else {},
        "boot_id": system.boot_id,
        "booted_trial": trial.booted_trial(system.boot),
        "going_down": any((system.root / path).exists() for path in _SHUTDOWN_SIGNS),
    }


def for_tune(system: System, *, name: str, persist: str, reboot: bool, force: bool) -> Outlook:
    _require_switchable(system)
    warnings = []
    if name == unit.AUTO:
        advice, leave_alone = auto.decide(system)
        name, warnings = str(advice.clocksource), [] if advice.action == "keep" else [f"auto: {advice.sentence}"]
        if leave_alone:
            return {**_outlook(system, name, [], warnings, reboots=False), "left_alone": advice.sentence}
    name = resolve_name(system, name)
    warnings += require_fit(system, name, force=force)
    plans = [] if persist == "none" else [editor.plan_persist(system.boot, name, persist, force, reboots=reboot)]
    boot = _boot_to_verify(system, name, persist, plans, force=force) if reboot else None
    if persist == "none" and system.next_boot_source() not in (None, name):
        warnings.append(f"The next boot will use {system.next_boot_source()}, since clocksource_persist is none.")
    changes = name != system.sysfs.current() or any(plan.changed for plan in plans)
    if changes and (system.facts["cloud"] or manifest.read(system.boot)):
        warnings.append(_NOT_INHERITED)
    return {**_outlook(system, name, plans, warnings, reboots=boot is not None), "boot": boot}


def as_it_is(system: System) -> Outlook:
    """An outlook with no change, and with what an audit would find."""
    return {**_outlook(system, system.sysfs.current(), [], [], reboots=False), "audited": gather(system.root)}


def for_revert(system: System, *, reboot: bool, force: bool) -> Outlook:
    _require_switchable(system)
    plan = editor.plan_revert(system.boot)
    target = source_to_restore(system, plan)
    name = target.name if target else system.sysfs.current()
    reboots = reboot and plan.changes_boot
    obstacle = editor.revert_obstacle(system.boot, plan) if reboots and not force else None
    if obstacle:
        raise FleetclockError(obstacle)
    warnings = require_harmless(system, landing(system, target), force=force)
    outlook = _outlook(system, name, [plan], warnings, reboots=reboots)
    return {**outlook, "changed": outlook["changed"] or target is not None, "boot": "plain" if reboots else None}


def for_compare(system: System, *, compare: Sequence[str], force: bool) -> Outlook:
    _require_switchable(system)
    sources: list[str] = []
    skipped: dict[str, str] = {}
    warnings: list[str] = []
    for name in sources_to_compare(system, compare):
        risk = risk_of(system.situation, name)
        if risk and not compare:
            skipped[name] = f"{risk} Name it in clocksource_compare to measure it all the same."
            continue
        try:
            require_fit(system, name, force=force)
            warnings += require_harmless(system, name, force=force)
            sources.append(name)
        except FleetclockError as refusal:
            skipped[name] = str(refusal)
    for name in TRAPPING:
        if not compare and name in system.sysfs.offered() and name != system.sysfs.current():
            skipped[name] = "It is slow, and measured only when clocksource_compare names it or is all."
    return {
        **_outlook(system, system.sysfs.current(), [], warnings, reboots=False),
        "changed": bool(sources),
        "sources": sources,
        "left_out": skipped,
        "refused": {name: reason for name, reason in skipped.items() if name in compare},
    }


def _require_switchable(system: System) -> None:
    if system.facts["platform"] == "container":
        raise FleetclockError(
            "This is a container, and the clocksource belongs to the kernel of its host. Run this on that host, "
            "or set clocksource_root to edit an image."
        )
    system.sysfs.wait_out_boot()
    if not os.access(system.sysfs.current_path, os.W_OK):
        raise FleetclockError(
            f"Cannot write {system.sysfs.current_path}. This needs root, and /sys mounted read-write."
        )
    pending = system.deadman.pending()
    if pending:
        raise FleetclockError(deadman.describe(pending))


def _boot_to_verify(system: System, name: str, persist: str, plans: list[Plan], *, force: bool) -> str | None:
    """`trial` boots a one-shot entry before the edit, `plain` boots after it, and None needs no boot."""
    if persist == "none":
        raise FleetclockError("A reboot would undo a change with clocksource_persist: none. Drop one of the two.")
    edits = plans[0].changes_boot
    if persist == "cmdline" and cmdline.clocksource(system.cmdline) == name:
        return None
    if not edits:
        return "plain" if persist == "cmdline" else None
    obstacle = trial.one_shot_obstacle(system.boot) if persist == "cmdline" else "a unit runs at every boot"
    if obstacle is None:
        trial.plan_arm(system.boot, name, force)
        return "trial"
    if not force:
        raise FleetclockError(
            f"This change cannot be tried for one boot only: {obstacle.rstrip('.')}. A power cycle would not undo it. "
            "Leave out clocksource_reboot, or set clocksource_force to persist first and then reboot."
        )
    return "plain"


def _outlook(system: System, name: str, plans: list[Plan], warnings: list[str], *, reboots: bool) -> Outlook:
    original = system.choice()
    diff = [change for plan in plans for change in plan.diff()]
    if name != original.name:
        path = str(system.sysfs.current_path)
        diff.insert(
            0, {"before_header": path, "after_header": path, "before": f"{original.name}\n", "after": f"{name}\n"}
        )
    return {
        "changed": name != original.name or reboots or any(plan.changed for plan in plans),
        "diff": diff,
        "notes": warnings + [note for plan in plans for note in plan.notes],
        "name": name,
        "boot": None,
        "facts": system.facts,
        "instance_type": type_of(system.facts),
        "offered": system.sysfs.offered(),
        "before": {
            "name": original.name,
            "pinned": original.pinned,
            "boot_id": system.boot_id,
            "tuned": system.undo_record() is not None,
            "persisted": system.persisted_choice(),
        },
    }


def resolve_name(system: System, asked: str) -> str:
    """The source that `clocksource_name` means on this host."""
    try:
        if not asked:
            raise FleetclockError("Set clocksource_name to the source that you want.")
        cmdline.validate_name(asked)
    except FleetclockError as error:
        raise FleetclockError(f"{error} This host offers: {', '.join(system.sysfs.offered())}.") from error
    return asked


def sources_to_compare(system: System, asked: Sequence[str]) -> list[str]:
    """Without the source in use. The slow ones come last, since they can cost the host its TSC."""
    names = [resolve_name(system, name) for name in asked if name != "all"]
    if not asked or "all" in asked:
        left_out = (BOOT_STAND_IN, *TICKING, *(() if asked else TRAPPING))
        names += [name for name in system.sysfs.offered() if name not in left_out]
    others = [name for name in dict.fromkeys(names) if name != system.sysfs.current()]
    return sorted(others, key=lambda name: name in TRAPPING)
