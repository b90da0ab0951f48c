"""Plans the choice of clocksource for an image. Nothing here looks at the machine that builds it."""

from __future__ import annotations

import difflib
import re

from .audit.setters import find_setters
from .boot import editor, manifest, query, unit
from .boot.files.plan import FileEdit, Plan
from .boot.files.root import Root
from .errors import FleetclockError
from .kernel import cmdline
from .kernel.sources import KNOWN_SOURCES

# Those of POWER, s390 and RISC-V are real too, though there is no advice on them.
NAMES = (unit.AUTO, *KNOWN_SOURCES, "timebase", "tod", "riscv_clocksource")
# What an earlier `tune` of the builder left: the builder's boot and source, and its place in a rollout.
_BUILDER_STATE = ("/var/lib/fleetclock/running.json", "/var/lib/fleetclock/rollout.json")


def plan_bake(root: Root, *, name: str, method: str, force: bool, tool_version: str) -> Plan:
    """Plans the choice with its manifest, and without what a tune of the builder left. Apply it without backups."""
    require_real(name, force=force)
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


def require_real(name: str | None, *, force: bool) -> None:
    """Refuses a name that no kernel has. `force` lets an unknown one through, but not a known one misspelt."""
    if not name:
        raise FleetclockError("Set clocksource_name to auto, or to the kernel's name for a source, such as tsc.")
    cmdline.validate_name(name)
    if name in NAMES:
        return
    real = {_letters(known): known for known in NAMES}
    if _letters(name) in real:
        raise FleetclockError(
            f"{name} would be ignored at boot, since names must match exactly. "
            f"Set clocksource_name to {real[_letters(name)]}."
        )
    if not force:
        guess = "".join(f" Did you mean {real[near]}?" for near in difflib.get_close_matches(_letters(name), real, 1))
        raise FleetclockError(
            f"{name} is not a clocksource that fleetclock knows, and a kernel ignores a name that it lacks.{guess} "
            f"Choose one of {', '.join(NAMES)}; or set clocksource_force if the name is right."
        )


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
