"""The report's first screen: how many hosts need what, and what to do first."""

from __future__ import annotations

from . import verdict
from .actions import actions
from .fleet import Context, Fleet
from .next_step import command_for, next_step
from .picture import HEALTHY, bars
from .triage import LISTS

LABELS = {
    "tune": "to tune",
    "investigate": "to investigate",
    "unreachable": "not reached",
    "optional": "optional switch",
    HEALTHY: "need nothing",
}


def section(fleet: Fleet) -> Context:
    return {
        "sentences": verdict.sentences(fleet),
        "level": verdict.level(fleet),
        "time_sync": verdict.time_sync_sentence(fleet),
        "counts": {name or HEALTHY: len(fleet.on_list(name)) for name in (*LISTS, None)},
        "labels": LABELS,
        "step": next_step(fleet),
        "actions": actions(fleet),
        "optional_command": command_for(fleet, "optional"),
        "bars": bars(fleet),
    }
