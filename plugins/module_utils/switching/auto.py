"""What `auto` means on a running host, which has no declared source."""

from __future__ import annotations

from typing import NamedTuple

from ..advice.advise import Advice, advise
from ..advice.next_source import later_source, next_source
from ..advice.situation import situation_of
from ..audit.gather import gather
from ..boot import editor
from ..records.host_file import Sections
from .system import System


class Decision(NamedTuple):
    advice: Advice
    # A source in doubt must not be pinned, and one that later boots pick anyway need not be.
    leave_alone: bool


def decide(system: System) -> Decision:
    record = gather(system.root)
    host, ours = situation_of(record), editor.persisted(system.boot)
    is_ours = ours is not None and ours.name == host.current
    # By asking for `auto`, the operator has withdrawn any name that an earlier `tune` or `bake` was given.
    advice = advise(host._replace(chosen_by=None) if is_ours and not _set_by_others(record) else host)
    later = later_source(host, record["audit"])
    at_later_boots = {next_source(host, record["audit"]).name, later.new if later else host.current}
    lasts = not is_ours and at_later_boots == {host.current}
    return Decision(advice, advice.action == "investigate" or (advice.action == "keep" and lasts))


def _set_by_others(record: Sections) -> bool:
    current = record["host"]["clocksource"]["current"]
    return any(setter["clocksource"] == current for setter in record["audit"]["setters"])
