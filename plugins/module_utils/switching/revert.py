"""Takes back what `tune` did to a running host."""

from __future__ import annotations

import time
from contextlib import suppress

from ..boot import editor
from ..boot.files.plan import Plan
from ..errors import FleetclockError
from ..kernel.sysfs import Choice, Withdrawn
from . import undo_record, vdso
from .answers import Done, ProcessDied
from .checks import require_harmless
from .system import System

# A revert has no soak. Outside the vDSO it waits this long for a death: with a process at risk, and without.
WAIT_SECONDS, BRIEF_WAIT_SECONDS = 10, 1
_PAUSE_SECONDS = 0.25


def source_to_restore(system: System, plan: Plan) -> Choice | None:
    """None if the running source is not of our choosing."""
    record = system.undo_record()
    kernels_pick = Choice(system.sysfs.offered()[0], pinned=False)
    if record is None:
        # Booted from an image that was edited or baked.
        return kernels_pick if plan.changed and system.next_boot_source() == system.sysfs.current() else None
    if record.original.pinned or record.boot_id == system.boot_id:
        return record.original
    # A newer kernel may prefer another source than the one that was left.
    return kernels_pick


def landing(system: System, target: Choice | None) -> str:
    """The source that the host will run. In place of one that it has withdrawn, the kernel takes its best."""
    if target is None:
        return system.sysfs.current()
    offered = system.sysfs.offered()
    return target.name if target.name in offered else offered[0]


def drop_spent_record(system: System) -> None:
    """Once a reboot has undone the change, the host gets no turn in which its record would go."""
    if system.undo_record() is None:
        undo_record.remove(system.root)


def revert(system: System, *, force: bool = False) -> Done:
    plan = editor.plan_revert(system.boot)
    target = source_to_restore(system, plan)
    name, earlier = landing(system, target), system.undo_record()
    require_harmless(system, name, force=force)
    if target and plan.changed:
        # Tied to this boot, the record outlives the boot files' journal if we are cut off in between.
        undo_record.write(system.root, undo_record.UndoRecord(target, system.sysfs.current(), system.boot_id))
    restored = False
    if target and vdso.may_leave(system, name):
        restored = _leave_vdso(system, target, earlier)
    else:
        vdso.forget(system)
    editor.apply(system.boot, plan)
    try:
        if target and not restored:
            system.sysfs.restore(target)
    except Withdrawn:
        undo_record.remove(system.root)
        raise
    undo_record.remove(system.root)
    return {"changed": plan.changed or target is not None, "files": list(plan.paths), "current": system.sysfs.current()}


def _leave_vdso(system: System, target: Choice, earlier: undo_record.UndoRecord | None) -> bool:
    """Changes the source ahead of the boot files, so that after a death the host is left as it was tuned.

    Returns False if the kernel has withdrawn the target.
    """
    tuned, restored = system.choice(), False
    # A full /run must not stop a revert.
    with suppress(OSError):
        vdso.before_move(system, landing(system, target))
    try:
        with suppress(Withdrawn):
            system.sysfs.restore(target)
            restored = True
        vdso.after_move(system)
        _wait_for_a_death(system)
    except ProcessDied as death:
        try:
            system.sysfs.restore(tuned)
        except FleetclockError as worse:
            raise ProcessDied(f"{death} {worse}") from worse
        if earlier:
            undo_record.write(system.root, earlier)
        else:
            undo_record.remove(system.root)
        raise ProcessDied(f"{death} The host is back on {tuned.name}, and was not reverted.") from None
    finally:
        vdso.settle(system)
    return restored


def _wait_for_a_death(system: System) -> None:
    threads = vdso.followed_threads(system)
    if threads:
        at_risk = any(thread.risk for thread in threads)
        end = time.monotonic() + (WAIT_SECONDS if at_risk else BRIEF_WAIT_SECONDS)
        while time.monotonic() < end:
            time.sleep(_PAUSE_SECONDS)
            vdso.require_no_death(system, glance=True)
    vdso.require_no_death(system)
