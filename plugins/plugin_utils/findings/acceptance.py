"""Findings that a team has accepted. A run keeps a copy of their file, so that it reads the same wherever it goes."""

from __future__ import annotations

from difflib import get_close_matches
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence, cast

from ...module_utils.advice.advise import advise, is_costly
from ...module_utils.advice.next_source import rival_setter
from ...module_utils.advice.situation import situation_of
from ...module_utils.errors import FleetclockError
from ...module_utils.kernel import cmdline
from ...module_utils.kernel.sources import QUEUEING
from ...module_utils.records.host import HostFacts, type_of
from ...module_utils.records.host_file import FindingRecord, HostFile, Sections
from ..regressions.acknowledgements import Acknowledgement, read_stored_copy, read_with_content
from ..runs.files import write_atomically
from ..runs.run_folder import RunFolder
from .finding import rank
from .judging import ABOUT_THE_SOURCE, LOST_AT_BOOT, UNHEEDED, judge_host, meanings
from .rules.arguments import COSTLY

COPY_NAME = "acknowledgements.yml"
# Which of these a host on a costly source gets depends on what the run could see.
_COSTLY_SOURCE = ("syscall-fallback", "slow-clocksource", UNHEEDED)
# It can take a benchmark to raise these, and tune runs none.
_MEASURED = (UNHEEDED, "counter-faulty")


class _Cause(NamedTuple):
    """One thing that is so on a host."""

    # To accept any of these findings is to accept it.
    names: Sequence[str]
    # These only follow from it.
    symptoms: Sequence[str] = ()


def accepted_findings(file: str) -> list[Acknowledgement]:
    """The entries that name a finding, from the value of timer_results_acknowledgements, which may be empty."""
    entries = _read_checked(file)[0] if file else []
    return [entry for entry in entries if entry.finding]


def checked_content(file: str) -> bytes:
    """The bytes of an acknowledgements file, once every entry is known to be valid."""
    return _read_checked(file)[1]


def _read_checked(file: str) -> tuple[list[Acknowledgement], bytes]:
    path = Path(file).expanduser()
    entries, content = read_with_content(path)
    known = meanings()
    for entry in entries:
        if entry.finding and entry.finding not in known:
            close = get_close_matches(entry.finding, known, 1)
            fix = f"Did you mean {close[0]}?" if close else "docs/findings.md lists the ids."
            raise FleetclockError(
                f"Cannot use {path}: the entry at line {entry.line} names {entry.finding!r}, which is no finding. {fix}"
            )
    return entries, content


def keep_copy(folder: RunFolder, content: bytes | None) -> None:
    """Stores the acknowledgements in the run folder. None takes away the copy that a resumed run had."""
    if content is None:
        (folder.path / COPY_NAME).unlink(missing_ok=True)
    else:
        write_atomically(folder.path / COPY_NAME, content)


def accepted_in(folder: RunFolder) -> list[Acknowledgement]:
    path = folder.path / COPY_NAME
    if not path.exists():
        return []
    return [entry for entry in read_stored_copy(path) if entry.finding]


def acceptance_of(found: FindingRecord, record: HostFile, entries: Sequence[Acknowledgement]) -> Acknowledgement | None:
    """The entry that accepts a finding, or its cause. One that has ended is given only if there is no other."""
    entries = _for_host(record["host"], entries, found.get("service"))
    if not entries:
        return None
    names = {found["id"]}
    # A host has one such finding for each argument, and most arguments cause nothing else.
    if found["id"] != "kernel-argument" or found["message"].startswith(COSTLY):
        for cause in _causes(record):
            if found["id"] in (*cause.names, *cause.symptoms):
                names.update(cause.names)
    covering = [entry for entry in entries if entry.finding in names]
    return min(covering, key=lambda entry: (entry.has_ended, entry.finding != found["id"]), default=None)


def is_accepted(found: FindingRecord, record: HostFile, entries: Sequence[Acknowledgement]) -> bool:
    entry = acceptance_of(found, record, entries)
    return entry is not None and not entry.has_ended


def is_cost_accepted(record: HostFile, entries: Sequence[Acknowledgement]) -> bool:
    """Whether a host's costly source is accepted or declared. It can be so in a run that has no finding for it."""
    if record["host"].get("declared") and situation_of(record).is_slow_by_choice:
        return True
    return is_accepted({"id": "syscall-fallback", "severity": "warning", "message": ""}, record, entries)


def reason_to_stay(record: Sections, entries: Sequence[Acknowledgement]) -> str | None:
    """Why `auto` must leave a host alone, which also keeps it off the lists for tune. None if it need not.

    `record` needs only the sections `host` and `audit`. A declared source comes before any acceptance.
    """
    entries = [entry for entry in _for_host(record["host"], entries) if not entry.has_ended]
    if not entries or situation_of(record).wanted:
        return None
    judged = cast(HostFile, {"measurements": [], **record})
    if not judged.get("findings"):
        judge_host(judged)
    entry = _entry_to_stay_for(judged, entries)
    if entry is None:
        return None
    until = f" until {entry.until}" if entry.until else ""
    return f"{entry.finding} is accepted{until}, so tune leaves the host as it is: {entry.reason.rstrip('.')}."


def _entry_to_stay_for(record: HostFile, entries: Sequence[Acknowledgement]) -> Acknowledgement | None:
    # Where the source is right, all that tune would do is to make it last.
    keeps = advise(situation_of(record)).action == "keep"
    mended_by_tune = LOST_AT_BOOT if keeps else ABOUT_THE_SOURCE
    accepted, any_stands = [], False
    for found in record["findings"]:
        if found["id"] not in mended_by_tune:
            continue
        entry = acceptance_of(found, record, entries)
        if entry and found["id"] in _COSTLY_SOURCE:
            # That is a choice of the source itself, whatever else is wrong.
            return entry
        if entry:
            accepted.append(entry)
        elif rank(found["severity"]):
            any_stands = True
    if not keeps:
        accepted += [entry for entry in entries if entry.finding in _MEASURED]
    return accepted[0] if accepted and not any_stands else None


def _for_host(host: HostFacts, entries: Sequence[Acknowledgement], service: str | None = None) -> list[Acknowledgement]:
    if not entries:
        return []
    subject = {"host": host["name"], "instance_type": type_of(host), "image": host.get("image"), "service": service}
    return [entry for entry in entries if entry.finding and entry.covers(subject)]


def _causes(record: HostFile) -> Iterator[_Cause]:
    """What several of this host's findings can stand for. A fault is never accepted by way of its symptoms."""
    host = situation_of(record)
    raised = {found["id"] for found in record["findings"]}
    asked = cmdline.clocksource(" ".join(host.arguments))
    unmet_argument = ["cmdline-mismatch"] if asked and asked not in host.offered else []

    cost: list[str] = []
    if is_costly(host):
        cost += _COSTLY_SOURCE
        if host.current in QUEUEING:
            cost.append("scaling-ceiling")
        if any(word in COSTLY for word in host.arguments):
            cost.append("kernel-argument")
        if host.tsc_lost == "argument":
            cost.append("tsc-unstable")
    symptoms = ["clock-heavy", "service-pays-for-source", *unmet_argument] if cost else []
    yield _Cause(cost, symptoms)

    if "not-as-declared" in raised:
        yield _Cause(["not-as-declared"], [*cost, *symptoms])
    # With a better source on offer, the loss of the TSC does not explain the cost.
    if "tsc-unstable" in raised and advise(host).action != "switch":
        yield _Cause(["tsc-unstable"], [*cost, *symptoms, *unmet_argument])

    at_boot = ["next-boot-differs"]
    if asked in host.offered:
        at_boot.append("cmdline-mismatch")
    if rival_setter(host, record.get("audit", {}), host.current):
        at_boot.append("other-setter")
    yield _Cause(at_boot)
