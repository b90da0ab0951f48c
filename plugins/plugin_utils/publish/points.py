"""The schema: which parts of a run become which points. docs/influxdb.md describes it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path
from typing import Collection, Iterable, Iterator, Mapping, NamedTuple, Sequence

from ...module_utils.advice.advise import advise
from ...module_utils.advice.situation import situation_of
from ...module_utils.kernel.sources import SLOW
from ...module_utils.records.census import Service
from ...module_utils.records.host_file import ChangeRecord, FindingRecord, HostFile, Run
from ...module_utils.records.measurement import Measurement, is_ours, is_single
from ..census.gains import cores_regained, is_faster, own_cores
from ..census.services import OTHERS
from ..findings.acceptance import acceptance_of, is_accepted, is_cost_accepted
from ..regressions.acknowledgements import Acknowledgement
from ..regressions.verdicts import FactChange, VerdictEntry, read_verdicts
from ..runs.host_file import current_clocksource, is_change, parse_time
from ..runs.measurement import figures, flatten, headline, identity, scalar
from ..runs.run_folder import file_stem
from .line import EXACT, fingerprint, line, needs_exact_copy, tag_text

UNKNOWN = "unknown"
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_GROUPING = ("instance_type", "image")
_SERVICE_PLACES = 5
_SERVICE_TEXTS = ("service", "programs", "clocks", "cause", "remedy")
_REGRESSION_TAGS = ("host", "group", "kind", "subject")


@dataclass(frozen=True)
class Verdict:
    """The outcome of the regression check on one run, with the counts that each host's point carries."""

    word: str
    regressions: list[VerdictEntry]
    acknowledged: list[VerdictEntry]
    # The names, less .json, of the host files that came after it.
    unjudged: frozenset[str] = frozenset()

    @cached_property
    def per_host(self) -> Counter[str | None]:
        return Counter(entry.get("host") or None for entry in self.regressions)

    def excuses(self, host: str) -> bool:
        """Whether a host has regressions, alone or in a group, and only acknowledged ones."""
        return host in self._excused and file_stem(host) not in self.unjudged

    @cached_property
    def _excused(self) -> set[str]:
        return _hosts_of(self.acknowledged) - _hosts_of(self.regressions)


def _hosts_of(entries: Iterable[VerdictEntry]) -> set[str]:
    names: set[str] = set()
    for entry in entries:
        names.update(entry.get("hosts", ()))
        if host := entry.get("host"):
            names.add(host)
    return names


def read_verdict(run_path: Path) -> Verdict | None:
    """Reads a run's verdict, or None if it has not been checked."""
    content = read_verdicts(run_path)
    if not content:
        return None
    late = frozenset(name.removesuffix(".json") for name in content.get("unjudged", ()))
    return Verdict(content["verdict"], content["regressions"], content["acknowledged"], late)


class PointParts(NamedTuple):
    measurement: str
    tags: Mapping[str, object]
    fields: dict[str, object]


def host_lines(
    record: HostFile, verdict: Verdict | None = None, accepted: Sequence[Acknowledgement] = ()
) -> Iterator[str]:
    host = record["host"]
    tags = {"host": host["name"], **_grouping(host)}
    if is_change(record["run"]):
        return _change_lines(record, tags, accepted)
    acknowledged = verdict is not None and verdict.excuses(host["name"])
    rows = [
        _host_row(record, verdict, accepted),
        *(_call_row(record, measurement, tags, acknowledged) for measurement in record["measurements"]),
        *(_finding_row(finding, tags, acceptance_of(finding, record, accepted)) for finding in record["findings"]),
        *_service_rows(record, tags),
    ]
    return _lines(record["run"], rows)


def regression_lines(run: Run, verdict: Verdict) -> Iterator[str]:
    rows = [_regression_row(entry, acknowledged=False) for entry in verdict.regressions]
    rows += [_regression_row(entry, acknowledged=True) for entry in verdict.acknowledged]
    return _lines(run, rows)


def run_kind(run: Run) -> str:
    return str(run.get("kind") or "benchmark")


def _change_lines(record: HostFile, host_tags: Mapping[str, str], accepted: Sequence[Acknowledgement]) -> Iterator[str]:
    """The lines of a tune or a revert. Only a new source makes a timer_host point, which is a host's last state."""
    change = record.get("change") or {}
    fields = change_fields(run_kind(record["run"]), record["host"]["name"], change)
    rows = [PointParts("timer_change", host_tags, fields)]
    if switched(record):
        rows.append(_host_row(record, None, accepted))
    return _lines(record["run"], rows, at=change.get("recorded"))


def _microseconds(time: str) -> int:
    return (parse_time(time) - _EPOCH) // timedelta(microseconds=1)


def _lines(run: Run, rows: Iterable[PointParts], at: str | None = None) -> Iterator[str]:
    moment = _microseconds(at or run["started"])
    run_tags = {f"label_{name}": value for name, value in (run.get("labels") or {}).items()}
    run_tags["run_kind"] = run_kind(run)
    seen: Counter[str] = Counter()
    for measurement, tags, fields in rows:
        # Points with equal tags and time would merge in silence.
        series = repr((measurement, tags))
        seen[series] += 1
        repeat = {"repeat": seen[series]} if seen[series] > 1 else {}
        yield line(measurement, {**tags, **run_tags, **repeat}, {**fields, "run_id": run["id"]}, moment)


def _call_row(
    record: HostFile, measurement: Measurement, host_tags: Mapping[str, str], acknowledged: bool
) -> PointParts:
    taken = (*host_tags, "run_kind", "repeat")
    tags = {}
    for name, value in identity(measurement).items():
        tag = f"variant_{name}" if name in taken else name
        tags[tag] = value
    fields = {
        # A point that is written again keeps the fields left out, so "not weak" has to be said.
        "weak": "",
        **figures(measurement),
        "in_use": in_use(record, measurement),
        # A query could not leave out variants whose names it does not know.
        "basic": is_single(measurement) and is_ours(measurement),
        # A number, since 3.x can fill in no other kind of field for the points that lack it.
        "acknowledged": int(acknowledged),
    }
    return PointParts("timer_call", {**tags, **host_tags}, fields)


def _service_rows(record: HostFile, host_tags: Mapping[str, str]) -> Iterator[PointParts]:
    """A point for each place, even an empty one. A service's name is a field, since names know no bound."""
    if "census" not in record:
        return
    services = record["census"]
    gains = _gains_by_tune(record)
    places = [services[place : place + 1] for place in range(_SERVICE_PLACES)] + [services[_SERVICE_PLACES:]]
    for place, rows in enumerate(places, 1):
        fields: dict[str, object] = dict.fromkeys(_SERVICE_TEXTS, "")
        if len(rows) == 1:
            fields.update({name: scalar(rows[0].get(name)) or "" for name in _SERVICE_TEXTS})
        elif rows:
            fields["service"] = OTHERS
        fields["calls_per_second"] = sum(row["calls_per_second"] for row in rows)
        yield PointParts("timer_service", {**host_tags, "place": place}, {**fields, **_cores_of(rows, gains=gains)})


def _gains_by_tune(record: HostFile) -> bool:
    return bool(record["census"]) and is_faster(advise(situation_of(record)))


def _cores_of(services: Sequence[Service], *, gains: bool) -> dict[str, float]:
    return {
        "cores": sum(row["cores"] for row in services),
        "own_cores": sum(map(own_cores, services)),
        "tunable_cores": cores_regained(services).about if gains else 0,
    }


def _host_row(record: HostFile, verdict: Verdict | None, accepted: Sequence[Acknowledgement]) -> PointParts:
    """A timer_host point. Only the name is a tag, so that a resumed run overwrites that of a host that had failed."""
    host = record["host"]
    sections = {name: value for name, value in record.items() if isinstance(value, Mapping) and name != "host"}
    sections["run"] = {name: value for name, value in record["run"].items() if name not in ("labels", "kind")}
    fields = {"error": "", **flatten(sections), **flatten(host), **state(record, accepted)}
    fields.pop("census_summary_running", None)
    if "census" in record:
        cores = _cores_of(record["census"], gains=_gains_by_tune(record))
        fields.update({f"census_{name}": value for name, value in cores.items()})
    # A condition on `time` reaches into a subquery, so "last seen before" needs the time as a field.
    fields["run_started_ms"] = _microseconds(record["run"]["started"]) // 1000
    fields["skipped"] = "\n".join(f"{entry['what']}: {entry['reason']}" for entry in record["skipped"])
    # These fill the dashboards' drop-downs, and so are spelt as the other measurements' tags are.
    for name, text in {"name": host["name"], **_grouping(host)}.items():
        fields[name] = tag_text(text)
        if needs_exact_copy(text):
            fields[EXACT + name] = text
    if verdict and file_stem(host["name"]) in verdict.unjudged:
        fields["run_verdict"] = "not-judged"
    elif verdict:
        fields["regressions"] = verdict.per_host[host["name"]]
        fields["run_regressions"] = len(verdict.regressions)
        fields["run_verdict"] = verdict.word
    return PointParts("timer_host", {"host": host["name"]}, fields)


def _finding_row(finding: FindingRecord, host_tags: Mapping[str, str], entry: Acknowledgement | None) -> PointParts:
    tags = {**host_tags, "id": finding["id"], "severity": finding["severity"]}
    # Fields, and always there, so that publishing again overwrites them either way.
    fields = {**_without(flatten(finding), ("id", "severity")), "accepted": False, "reason": ""}
    if entry and not entry.has_ended:
        fields.update(accepted=True, reason=entry.reason)
    return PointParts("timer_finding", tags, fields)


def _regression_row(entry: VerdictEntry, *, acknowledged: bool) -> PointParts:
    tags = {**{name: entry.get(name) or None for name in _REGRESSION_TAGS}, **_grouping(entry)}
    fields = {
        "changes": "; ".join(_change(change) for change in entry.get("changes", ())),
        "reason": "",
        **_without(flatten(entry), (*tags, "hosts")),
        "acknowledged": acknowledged,
        "whole_group": not entry.get("host"),
    }
    return PointParts("timer_regression", tags, fields)


def _change(change: FactChange) -> str:
    return f"{change.get('what')}: {change.get('before') or UNKNOWN} → {change.get('after') or UNKNOWN}"


def _grouping(source: Mapping[str, object]) -> dict[str, str]:
    return {name: str(source.get(name) or UNKNOWN) for name in _GROUPING}


def _without(fields: Mapping[str, object], names: Collection[str]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in names}


def change_fields(kind: str, host: str, change: ChangeRecord) -> dict[str, object]:
    before, after, outcome = change.get("before"), change.get("after"), change.get("outcome")
    # A host can fail and be left on the new source.
    moved = bool(before and after and before != after)
    title = kind if outcome == "changed" else f"{kind} {outcome}"
    if outcome == "changed" and after and before == after:
        summary = f"{title}: {after} (boot settings only)"
    else:
        summary = f"{title}: {before or 'unknown'} → {after or 'unknown'}"
    # InfluxQL can neither compare two fields nor join texts, so a mark's condition and title are made here.
    return {**flatten(change), "name": tag_text(host), "altered": outcome == "changed" or moved, "summary": summary}


def in_use(record: HostFile, measurement: Measurement) -> bool:
    """Whether a measurement is of the source that the host runs on, and not one that a comparison only tried."""
    current = current_clocksource(record)
    if current is None:
        return bool(record["run"].get("kind", "benchmark") == "benchmark")
    return bool(measurement.get("clocksource", current) == current)


def switched(record: HostFile) -> bool:
    """Whether a tune or a revert left the host well, and on another source."""
    change, current = record.get("change", {}), current_clocksource(record)
    return bool(change.get("outcome") == "changed" and current and current != change.get("before"))


def state(record: HostFile, accepted: Sequence[Acknowledgement] = ()) -> dict[str, int]:
    """A host's state as numbers. What this run could not tell is left out, so that the last known value stands."""
    current, by_syscall = current_clocksource(record), _reads_by_syscall(record)
    known = {"ok": record["host"]["status"] == "ok"}
    if by_syscall is not None:
        stands = by_syscall and not is_cost_accepted(record, accepted)
        known |= _fault("syscall_reads", found=by_syscall, stands=stands)
    # A change run does not read the kernel's log, so on any other source it cannot tell whether the TSC was lost.
    if current and (not is_change(record["run"]) or current == "tsc" or current in SLOW):
        losses = _losses_of_the_tsc(record)
        slow_stands = current in SLOW and not is_cost_accepted(record, accepted)
        loss_stands = any(not is_accepted(loss, record, accepted) for loss in losses)
        known |= _fault("fell_back", found=current in SLOW or bool(losses), stands=slow_stands or loss_stands)
    # InfluxQL finds a change only in a number.
    texts = {"kernel": record["host"].get("kernel"), "image": record["host"].get("image"), "clocksource": current}
    return {
        **{name: int(value) for name, value in known.items()},
        **{f"{name}_crc": fingerprint(str(text)) for name, text in texts.items() if text},
    }


def _fault(name: str, *, found: bool, stands: bool) -> dict[str, bool]:
    """The two fields of a fault. A query needs only the first, since on 3.x a condition drops points without a mark."""
    return {name: stands, f"{name}_accepted": found and not stands}


def _losses_of_the_tsc(record: HostFile) -> list[FindingRecord]:
    # The finding is mere information where the operator turned the TSC off and the source in use is sound.
    return [found for found in record["findings"] if found["id"] == "tsc-unstable" and found["severity"] != "info"]


def _reads_by_syscall(record: HostFile) -> bool | None:
    call = headline(record)
    path = call.get("path") if call and in_use(record, call) else record.get("audit", {}).get("path")
    return bool(path == "syscall") if path else None
