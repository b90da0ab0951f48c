"""Takes back what `tune` did to a running host."""

from __future__ import annotations

from ..boot import editor
from ..boot.files.plan import Plan
from ..kernel.sysfs import Choice, Withdrawn
from . import undo_record
from .answers import Done
from .system import System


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


def drop_spent_record(system: System) -> None:
    """Once a reboot has undone the change, the host gets no turn in which its record would go."""
    if system.undo_record() is None:
        undo_record.remove(system.root)


def revert(system: System) -> Done:
    plan = editor.plan_revert(system.boot)
    target = source_to_restore(system, plan)
    if target and plan.changed:
        # Tied to this boot, the record outlives the boot files' journal if we are cut off in between.
        undo_record.write(system.root, undo_record.UndoRecord(target, system.sysfs.current(), system.boot_id))
    editor.apply(system.boot, plan)
    try:
        if target:
            system.sysfs.restore(target)
    except Withdrawn:
        undo_record.remove(system.root)
        raise
    undo_record.remove(system.root)
    return {"changed": plan.changed or target is not None, "files": list(plan.paths), "current": system.sysfs.current()}
