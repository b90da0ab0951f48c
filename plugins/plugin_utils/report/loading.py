"""Reads a run into a Fleet, in memory that hardly grows with what was measured."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Callable, Sequence

from ...module_utils.advice.advise import Advice, advise
from ...module_utils.advice.situation import situation_of
from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import type_of
from ...module_utils.records.host_file import FindingRecord, HostFile
from ...module_utils.records.measurement import HEADLINE_CALLS, is_ours, is_single
from ..findings.acceptance import acceptance_of, accepted_in, reason_to_stay
from ..findings.finding import Finding, rank
from ..findings.unheeded import unheeded_advice
from ..regressions.acknowledgements import Acknowledgement
from ..regressions.verdicts import read_verdicts
from ..runs.host_file import is_change
from ..runs.run_folder import RunFolder
from .fleet import HOSTS_IN_FULL, LEVELS, Fleet, Group, Host
from .regressed import Regressed
from .triage import Need, need_of, need_of_silent

# A larger run keeps every measurement of about this many hosts, shared among the groups that the page has room for.
STUDIED_HOSTS, _STUDIED_GROUPS = 1000, 40
# An outlier is slower than its group's median by both of these.
_OUTLIER_RATIO, _OUTLIER_NS = 1.25, 5


def load_fleet(folder: RunFolder, *, each: Callable[[HostFile], None] | None = None, study: bool = True) -> Fleet:
    """`each` sees every record whole. Without `study`, only the headline figures are kept."""
    fleet = Fleet(folder, [], [], [])
    # The regressions' own section says if their file is damaged.
    with suppress(FleetclockError):
        fleet.verdicts = read_verdicts(folder.path)
    regressed, accepted = Regressed(fleet.verdicts["regressions"] if fleet.verdicts else ()), accepted_in(folder)
    verdicts = fleet.verdicts or {}
    late, cleared = set(verdicts.get("unjudged", ())), set(verdicts.get("cleared", ()))
    whole = study and len(folder.host_files()) <= STUDIED_HOSTS
    for record in folder.hosts(fleet.unreadable):
        if each:
            each(record)
        host = _judged(record, regressed)
        host.is_judged = not late or folder.host_path(host.name).name not in late
        fleet.hosts.append(host if whole else _slimmed(host))
    fleet.groups = _grouped(fleet.hosts)
    for group in fleet.groups:
        _mark_outliers(group, cleared)
    for host in fleet.hosts:
        stay = reason_to_stay(host.record, accepted) if host.advice else None
        _set_aside(host, accepted)
        host.need = _need(host, stay)
        if stay and host.advice and host.advice.action == "switch":
            host.advice = Advice("keep", host.clocksource, "accepted", [stay], "timer_results_acknowledgements")
    _put_worst_first(fleet)
    if study and not whole:
        _fill_in_a_sample(fleet)
    return fleet


def _judged(record: HostFile, regressed: Regressed) -> Host:
    host = Host(record, findings=list(record["findings"]))
    if "clocksource" in host.facts and host.facts["status"] == "ok" and not is_change(record["run"]):
        # Worked out afresh, so that a report on an old run has today's advice.
        situation = situation_of(record)
        host.advice = advise(situation)
        # A record with no CPU flags says too little for that.
        if situation.flags:
            host.findings += unheeded_advice(situation, host.advice, host.findings)
    host.findings += regressed.findings(record)
    return host


def _slimmed(host: Host) -> Host:
    rows = (row for row in host.record["measurements"] if (row["language"], row["benchmark"]) in HEADLINE_CALLS)
    host.record["measurements"] = [row for row in rows if is_single(row) and is_ours(row)]
    host.in_full = False
    return host


def _grouped(hosts: list[Host]) -> list[Group]:
    members: dict[tuple[str, str, str], list[Host]] = defaultdict(list)
    for host in hosts:
        kind = type_of(host.facts)
        if kind or host.facts["status"] == "ok":
            members[str(kind or ""), str(host.facts.get("image") or ""), str(host.clocksource or "")].append(host)
    return [Group(*key, hosts=alike) for key, alike in sorted(members.items())]


def _mark_outliers(group: Group, cleared: set[str]) -> None:
    """Those that are `cleared` were as fast as ever when they were measured again."""
    usual = group.cost
    if not usual or len(group.costs) < 3:
        return
    for host in group.hosts:
        if host.cost is not None:
            host.against_group = host.cost / usual
            stands_out = host.against_group > _OUTLIER_RATIO and host.cost - usual > _OUTLIER_NS
            if stands_out and host.name not in cleared:
                host.findings.append(_outlier(host.cost, usual))


def _outlier(cost: float, usual: float) -> FindingRecord:
    return Finding(
        "outlier",
        "warning",
        f"Reading the time costs {cost / usual:.1f} times what it does on hosts of the same type, image and source.",
        f"It costs {cost:.0f} ns here, and {usual:.0f} ns on the median host.",
        "Measure it again. If that lasts, look for another kernel, CPU governor or neighbour than theirs.",
    ).record()


def _set_aside(host: Host, entries: Sequence[Acknowledgement]) -> None:
    standing = []
    for found in sorted(host.findings, key=lambda found: -rank(found["severity"])):
        entry = acceptance_of(found, host.record, entries)
        if entry is None:
            standing.append(found)
        elif entry.has_ended:
            standing.append({**found, "message": f"{found['message']} That was accepted only until {entry.until}."})
        else:
            host.accepted.append((found, entry))
    host.findings = standing


def _need(host: Host, stay: str | None) -> Need | None:
    change = host.record.get("change", {})
    if change.get("drained"):
        fix = "Mend it, and run the same command again."
        return Need("investigate", "critical", "drained", "The host is still drained.", fix, change.get("note") or "")
    if change.get("sick"):
        cause, fix = "The host fails its health command.", "Mend it. Until then, no other failure domain is rebooted."
        return Need("investigate", "warning", "sick", cause, fix, change.get("note") or "")
    if host.facts["status"] != "ok":
        # A rollout that stops says how to go on, and those whose turn never came are not at fault.
        return None if change.get("outcome") == "waiting" else need_of_silent(host.record)
    return need_of(host.record, host.advice, host.problems, stay)


def _put_worst_first(fleet: Fleet) -> None:
    fleet.hosts.sort(key=lambda host: (LEVELS.index(host.level), -(host.cost or 0), host.name))
    for number, host in enumerate(fleet.hosts, 1):
        host.number = number
    fleet.groups.sort(key=lambda group: (min(LEVELS.index(host.level) for host in group.hosts), -len(group.hosts)))


def _fill_in_a_sample(fleet: Fleet) -> None:
    groups = [group for group in fleet.groups if group.costs][:_STUDIED_GROUPS]
    for group in groups:
        # Spread over the costs, so that the sample's median is the group's.
        measured = sorted((host for host in group.hosts if host.cost is not None), key=lambda host: host.cost or 0)
        size = min(len(measured), STUDIED_HOSTS // len(groups))
        group.sample = [measured[(2 * step + 1) * len(measured) // (2 * size)] for step in range(size)]
    for host in (*fleet.hosts[:HOSTS_IN_FULL], *(host for group in groups for host in group.sample)):
        # A file that has gone since keeps its headline figures.
        with suppress(FleetclockError):
            if not host.in_full and (record := fleet.folder.read_host(host.name)):
                host.record["measurements"], host.in_full = record["measurements"], True
