"""What `clocksource_name: auto` means on a running host."""

from __future__ import annotations

from ..advice.advise import Advice, advise
from ..advice.situation import situation_of
from ..audit.gather import gather
from ..boot import editor
from .system import System


def advice_for(system: System) -> Advice:
    """By asking for `auto`, the operator has withdrawn any name that an earlier `tune` or `bake` was given."""
    record = gather(system.root)
    host, ours = situation_of(record), editor.persisted(system.boot)
    by_others = any(setter["clocksource"] == host.current for setter in record["audit"]["setters"])
    if ours and ours.name == host.current and not by_others:
        host = host._replace(chosen_by=None)
    return advise(host)


def needs_nothing(system: System, advice: Advice) -> bool:
    """A source in doubt must not be pinned, and one that the next boot picks anyway need not be."""
    if advice.action != "keep":
        return advice.action == "investigate"
    ours = editor.persisted(system.boot)
    if ours and ours.name == advice.clocksource:
        return False
    asked, offered = system.next_boot_source(), system.sysfs.offered()
    return advice.rule == "deliberate" or (asked if asked in offered else offered[0]) == advice.clocksource
