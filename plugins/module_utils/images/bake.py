"""Plans the choice of clocksource for an image. Nothing here looks at the machine that builds it."""

from __future__ import annotations

from ..audit.setters import find_setters
from ..boot import editor, manifest, query, unit
from ..boot.files.plan import FileEdit, Plan
from ..boot.files.root import Root
from . import image_names

# What an earlier `tune` of the builder left: the builder's boot and source, and its place in a rollout.
_BUILDER_STATE = ("/var/lib/fleetclock/running.json", "/var/lib/fleetclock/rollout.json")


def plan_bake(root: Root, *, name: str, method: str, force: bool, tool_version: str) -> Plan:
    """Apply it without backups."""
    image_names.require_real(name, force=force)
    method = "unit" if name == unit.AUTO else method
    plan = editor.plan_persist(root, name, method, force, manifest=manifest.text(name, method, tool_version))
    plan.changes += [
        FileEdit(root.resolve(path), root.read(path), None) for path in _BUILDER_STATE if root.exists(path)
    ]
    plan.notes.extend(_rivals(root, name))
    return plan


def _rivals(root: Root, name: str) -> list[str]:
    notes = [
        f"Line {setter['line']} of the image's {setter['path']} also sets the clocksource, and may win. Remove it."
        for setter in find_setters(root, [])
        if setter["clocksource"] != name
    ]
    asked, ours = query.next_boot(root).clocksource, editor.persisted(root)
    if name == unit.AUTO and asked and ours != (asked, "cmdline"):
        notes.append(f"The image's own command line asks for {asked}, and the rule yields wherever that is offered.")
    return notes
