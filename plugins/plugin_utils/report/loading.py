"""Reads a run into a FleetView, in memory that hardly grows with what was measured."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from contextlib import suppress
from typing import Callable, Iterable, Sequence

from ...module_utils.advice.advise import Advice, advise
from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import type_of
from ...module_utils.records.host_file import FindingRecord, HostFile
from ...module_utils.records.measurement import HEADLINE_CALLS, is_ours, is_single
from ..findings.acceptance import acceptance_of, accepted_in, reason_to_stay
from ..findings.finding import Finding, rank
from ..findings.judging import unheeded_advice
from ..regressions.acknowledgements import Acknowledgement
from ..regressions.verdicts import VerdictEntry, Verdicts, read_verdicts
from ..runs.host_file import is_change
from ..runs.measurement import own_rows
from ..runs.run_folder import RunFolder
from .fleet import HOSTS_IN_FULL, LEVELS, TIME_SYNC, Doubt, FleetView, GroupView, HostView, StillOpen, gate_group
from .triage import need_of

# A run of more hosts keeps every measurement only of a sample, shared among the groups that the page has room for.
STUDIED_HOSTS, _SAMPLED_HOSTS, _STUDIED_GROUPS = 1000, 200, 40
# An outlier is slower than its group's median by both of these.
_OUTLIER_RATIO, _OUTLIER_NS = 1.25, 5
# The advice reads these, so every host keeps them.
_ADVISING_CALLS = (*HEADLINE_CALLS, ("c", "clock_gettime_realtime_coarse"))
_EXAMPLE = re.compile(r" \(([^()]* ns[^()]*)\)")
_FIX = "Look at what else changed, and audit or measure it again. If it is intended, add it to the acknowledgements."


def load_fleet(folder: RunFolder, *, each: Callable[[HostFile], None] | None = None, study: bool = True) -> FleetView:
    """Reads and judges every host. `each` sees every record whole. Without `study`, only headline figures stay."""
    fleet = FleetView(folder, [], [], [])
    try:
        fleet.verdicts = read_verdicts(folder.path)
    except FleetclockError as error:
        fleet.verdicts_problem = str(error)
    regressed, accepted = Regressed(fleet.regressions), accepted_in(folder)
    cleared = set((fleet.verdicts or {}).get("cleared", ()))
    whole = study and len(folder.host_files()) <= STUDIED_HOSTS
    for record in folder.hosts(fleet.unreadable):
        if each:
            each(record)
        host = _judged(record, regressed, whole=whole)
        fleet.hosts.append(host)
    fleet.groups = _grouped(fleet.hosts)
    for group in fleet.groups:
        _mark_outliers(group, cleared)
    for host in fleet.hosts:
        stay = reason_to_stay(host.record, accepted) if host.advice else None
        _set_aside(host, accepted)
        host.need = need_of(host, stay)
        if stay and host.advice and host.advice.action == "switch":
            host.advice = Advice("keep", host.clocksource, "accepted", [stay], "timer_results_acknowledgements")
    _add_own_doubts(fleet)
    if fleet.verdicts:
        _add_doubts_of_gate(fleet, fleet.verdicts)
    _put_worst_first(fleet)
    if study and not whole:
        _fill_in_a_sample(fleet)
    return fleet


def _judged(record: HostFile, regressed: Regressed, *, whole: bool) -> HostView:
    host = HostView(record, findings=list(record["findings"]))
    host.most_workers = max([row["threads"] for row in record["measurements"]], default=0)
    regressions = regressed.findings(record)
    # Only the gate reads this long list.
    record.get("census_summary", {}).pop("running", None)
    if not whole:
        _keep_only_headlines(host)
    if "clocksource" in host.facts and host.facts["status"] == "ok" and not is_change(record["run"]):
        # Worked out afresh, so that a report on an old run has today's advice.
        situation = host.situation
        host.advice = advise(situation)
        # A record with no CPU flags says too little for that.
        if situation.flags:
            host.findings += unheeded_advice(situation, host.advice, host.findings)
    host.findings += regressions
    return host


def _keep_only_headlines(host: HostView) -> None:
    rows = (row for row in host.record["measurements"] if (row["language"], row["benchmark"]) in _ADVISING_CALLS)
    host.record["measurements"] = [row for row in rows if is_single(row) and is_ours(row)]
    for row in host.record["measurements"]:
        row.pop("tail", None)
    host.in_full = False


def _grouped(hosts: list[HostView]) -> list[GroupView]:
    members: dict[tuple[str, str, str], list[HostView]] = defaultdict(list)
    for host in hosts:
        kind = type_of(host.facts)
        if kind or host.facts["status"] == "ok":
            members[str(kind or ""), str(host.facts.get("image") or ""), str(host.clocksource or "")].append(host)
    return [GroupView(*key, hosts=alike) for key, alike in sorted(members.items())]


def _mark_outliers(group: GroupView, cleared: set[str]) -> None:
    """Gives a finding to each host that is slower than its group, unless a second measurement `cleared` it."""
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


def _set_aside(host: HostView, entries: Sequence[Acknowledgement]) -> None:
    """Moves the findings that are accepted out of those that stand."""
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


def _add_own_doubts(fleet: FleetView) -> None:
    for host in fleet.hosts:
        if host.time_sync == "adrift":
            host.doubts.append(Doubt("warning", f"warning: {TIME_SYNC}", "The clock is not in step with NTP."))
        is_due = fleet.kind == "benchmark" and host.facts["status"] == "ok" and host.facts.get("sampled") is not False
        if is_due and not host.most_workers:
            host.doubts.append(Doubt("unjudged", "not measured", "Nothing could be measured."))


def _add_doubts_of_gate(fleet: FleetView, verdicts: Verdicts) -> None:
    """Marks the hosts that the regression check neither cleared nor failed."""
    doubts: dict[str, list[Doubt]] = defaultdict(list)
    for entry in (*verdicts.get("noted", ()), *verdicts["inconclusive"]):
        doubt = Doubt("unjudged", "inconclusive", entry["message"])
        if entry["kind"] == "suspect":
            doubt = Doubt("suspect", "suspect", entry["message"])
        elif "reason" in entry:
            doubt = Doubt("suspect", "slower", f"{entry['message']} {entry['reason']}")
        if entry["kind"] != "not-judged":
            for name in fleet.names_in(entry):
                doubts[name].append(doubt)
    late = set(verdicts.get("unjudged", ()))
    is_unexplained = verdicts["verdict"] != "pass" and not (verdicts["regressions"] or verdicts["inconclusive"])
    for host in fleet.hosts:
        if late and fleet.folder.host_path(host.name).name in late:
            host.doubts.append(Doubt("unjudged", "not judged yet", "The host came after the run was judged."))
        elif is_unexplained:
            host.doubts.append(Doubt("unjudged", "inconclusive", "The check for regressions was inconclusive."))
        elif host.facts["status"] == "ok":
            host.doubts += doubts.get(host.name, ())


def add_open_elsewhere(fleet: FleetView, items: Iterable[StillOpen]) -> None:
    """Gives a run's hosts what other runs have found on them. That another run was not judged is its own affair."""
    hosts = {host.name: host for host in fleet.hosts}
    for item in items:
        names = [name for name in item.hosts if name in hosts]
        if names and item.run != fleet.folder.id and item.level != "unjudged":
            fleet.elsewhere.append(item._replace(hosts=names))
            doubt = Doubt("warning", f"still open: {item.about}", f"From the run {item.run}: {item.text}")
            for name in names:
                hosts[name].doubts.append(doubt)
    _put_worst_first(fleet)


def _put_worst_first(fleet: FleetView) -> None:
    fleet.hosts.sort(key=lambda host: (LEVELS.index(host.level), -(host.cost or 0), host.name))
    for number, host in enumerate(fleet.hosts, 1):
        host.number = number
    fleet.groups.sort(key=lambda group: (min(LEVELS.index(host.level) for host in group.hosts), -len(group.hosts)))


def _fill_in_a_sample(fleet: FleetView) -> None:
    """Reads every measurement back in, for the worst hosts and for an even sample of each group."""
    groups = [group for group in fleet.groups if group.costs]
    # Beyond the first groups, those that do not scale are charted too.
    capped = [group for group in groups[_STUDIED_GROUPS:] if any(host.has_ceiling for host in group.hosts)]
    groups = groups[:_STUDIED_GROUPS] + capped[:_STUDIED_GROUPS]
    for group in groups:
        # Spread over the costs, so that the sample's median is the group's.
        measured = sorted((host for host in group.hosts if host.cost is not None), key=lambda host: host.cost or 0)
        size = min(len(measured), _SAMPLED_HOSTS // len(groups))
        group.sample = [measured[(2 * step + 1) * len(measured) // (2 * size)] for step in range(size)]
    for host in (*fleet.hosts[:HOSTS_IN_FULL], *(host for group in groups for host in group.sample)):
        # A file that has gone since keeps its headline figures.
        with suppress(FleetclockError):
            if not host.in_full and (record := fleet.folder.read_host(host.name)):
                host.record["measurements"], host.in_full = record["measurements"], True


class Regressed:
    """A run's regressions, host by host, in the shape of findings."""

    def __init__(self, entries: Iterable[VerdictEntry]) -> None:
        self._of_host: dict[str, list[VerdictEntry]] = defaultdict(list)
        self._of_services: dict[str, list[VerdictEntry]] = defaultdict(list)
        self._of_group: dict[tuple[str | None, ...], list[VerdictEntry]] = defaultdict(list)
        for entry in entries:
            if name := entry.get("host"):
                self._of_host[name].append(entry)
            elif "service" in entry:
                for member in entry.get("hosts", ()):
                    self._of_services[member].append(entry)
            else:
                self._of_group[entry.get("instance_type"), entry.get("cpu_model"), entry.get("image")].append(entry)

    def findings(self, record: HostFile) -> list[FindingRecord]:
        """A host's own regressions. If it has none, those of its group in which it has a share."""
        host = record["host"]
        shared = (entry for entry in self._of_group.get(gate_group(host), ()) if _has_share(record, entry))
        entries = (*(self._of_host.get(host["name"]) or shared), *self._of_services.get(host["name"], ()))
        return [_finding(entry) for entry in entries]


def _has_share(record: HostFile, entry: VerdictEntry) -> bool:
    """Whether a host slowed with its group. A group is judged by its median, so some may be as fast as ever."""
    rows, before, after = own_rows(record), entry.get("before_ns"), entry.get("after_ns")
    alone = [row for row in rows if row["benchmark"] == entry.get("benchmark") and is_single(row)]
    if before and after and alone and "scaling" not in entry["message"]:
        return alone[0]["ns_per_call"]["median"] > math.sqrt(before * after)
    return bool(rows)


def _finding(entry: VerdictEntry) -> FindingRecord:
    name, message = entry.get("host"), entry["message"]
    example = _EXAMPLE.search(message)
    told = _EXAMPLE.sub("", message)
    text = f"It has regressed with its group, {told}"
    if "service" in entry:
        text = told
    elif name:
        text = "It has regressed: " + told.removeprefix(f"{name}: ")
    evidence = f"{example[1]}." if example else ""
    return Finding("regression", "warning", text, evidence, _FIX).record()
