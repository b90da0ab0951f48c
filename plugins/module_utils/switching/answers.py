"""What passes between the controller and the steps of a change: requests, answers and failures."""

from __future__ import annotations

from typing import Any, TypedDict

from ..boot.files.plan import Diff
from ..errors import FleetclockError
from ..records.host import HostFacts
from ..records.host_file import Sections


class StepRequest(TypedDict):
    step: str
    options: dict[str, Any]
    check_mode: bool
    # Its own for each request, so that one which arrives twice is known.
    call: str


class PersistedChoice(TypedDict):
    name: str
    method: str
    # The name that we have on the command line, which can differ beside a TPM.
    argument: str | None


class Before(TypedDict):
    """A host as this run found it. A mark stores this."""

    name: str
    pinned: bool
    boot_id: str
    tuned: bool
    persisted: PersistedChoice | None


class CounterCheck(TypedDict, total=False):
    verdict: str
    summary: str


class Outlook(TypedDict, total=False):
    """What a run would do to a host."""

    changed: bool
    diff: list[Diff]
    notes: list[str]
    # The source that it is to run, and the boot that is to prove it: trial or plain.
    name: str
    boot: str | None
    facts: HostFacts
    instance_type: str | None
    offered: list[str]
    before: Before
    # Why `auto` does nothing here.
    left_alone: str
    audited: Sections
    # For a comparison: what it measures, and why it leaves out or refuses the others.
    sources: list[str]
    left_out: dict[str, str]
    refused: dict[str, str]
    # The controller adds these.
    goal: str
    counter: CounterCheck


class WhatIsOpen(TypedDict, total=False):
    # The fields of a Mark, or none.
    mark: dict[str, Any]
    boot_id: str
    booted_trial: str | None
    going_down: bool


class FirstLook(WhatIsOpen, total=False):
    """What comes with every outlook, and with a refusal in its place."""

    # See identity.py.
    machine: str | None
    kernel: str
    # The source that an earlier tune chose, unless that has been undone.
    our_choice: str | None
    current: str
    loader: str | None
    refusal: str


class Done(TypedDict, total=False):
    changed: bool
    current: str
    files: list[str]
    notes: list[str]
    ntp_offset: float | None
    cost_ns: float | None


class StepResult(Outlook, FirstLook, CounterCheck, Done):
    """Any of them, as the controller gets it."""


class SickBeforehand(FleetclockError):
    """The health command failed before anything was changed."""


class ProcessDied(FleetclockError):
    """A change of source killed a process. That stops even a revert."""


# The rollout treats these in a way of their own. They reach the controller by name.
FAILURES_BY_NAME = {kind.__name__: kind for kind in (SickBeforehand, ProcessDied)}
