"""The little that a comparison needs from a host file, small enough to keep a fleet's history in memory."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache
from statistics import mode
from typing import Any, Callable, Iterable, Mapping, NamedTuple, Sequence, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import HostFile, Run
from ...module_utils.records.measurement import LANGUAGES, Measurement
from ..runs.clocks import READ_THE_SOURCE
from ..runs.host_file import MEASURING_KINDS, current_clocksource
from ..runs.measurement import key
from .services import ServicesByImage, add_host

Values = NDArray[np.float64]
Costs = NDArray[np.float32]
T = TypeVar("T")
_HOW_WORKERS_RUN = ("threads", "workers", "placement", "smt")
# Between the parts of a fact that has several.
PARTS = " | "
_LOAD = frozenset(("busy", "steal", "quota"))


class Call(NamedTuple):
    """A measurement's identity less its clocksource, so that costs compare across a change of source."""

    language: str
    benchmark: str
    name: str
    threads: int
    layout: str


class Facts(NamedTuple):
    """What may explain a change of cost."""

    kernel: str | None
    image: str | None
    clocksource: str | None
    jvm: str | None
    cpu_model: str | None
    instance_type: str | None
    libc: str | None
    governor: str | None
    mitigations: str | None
    microcode: str | None
    audit_rules: str | None
    tool_version: str | None


# Not frozen, which would make a fleet's history several times slower to load.
@dataclass(eq=False, slots=True)
class Sample:
    """One host in one run, or the medians of several."""

    name: str
    instance_id: str | None
    run: str
    started: str
    profile: str | None
    facts: Facts
    calls: tuple[Call, ...]
    # Logarithms of ns, so that a difference is a ratio. NaN where the figure says nothing.
    costs: Costs
    by_vdso: frozenset[str]
    by_syscall: frozenset[str]
    weak: frozenset[str]
    # Whether any cost is known.
    usable: bool
    # Whether other work ran beside the calls whose costs are known.
    loaded: bool = False
    hosts: int = 1

    @property
    def group(self) -> str:
        return _group(self.facts.instance_type, self.facts.cpu_model)


class Baseline(NamedTuple):
    name: str
    samples: Sequence[Sample]
    # Hosts that run the baseline's own image are no candidates while others are.
    image: str | None = None


@dataclass
class ArchivedRun:
    """One run, as its samples."""

    record: Run = field(default_factory=Run)
    samples: list[Sample] = field(default_factory=list)
    # Their names, statuses and errors.
    failures: list[HostFacts] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The languages that each host skipped, and why. Only a run that was read from its files has this.
    skips: dict[str, dict[str, str]] = field(default_factory=dict)
    services: ServicesByImage = field(default_factory=dict)

    @property
    def has_figures(self) -> bool:
        return any(sample.calls for sample in self.samples)

    @property
    def meant_to_measure(self) -> bool:
        """Whether it measured, or tried to. An older run must not pass in place of one that failed everywhere."""
        return self.has_figures or (is_measuring(self.record) and bool(self.failures or self.problems))

    def add(self, run_id: str, records: Iterable[HostFile]) -> ArchivedRun:
        for record in records:
            # A folder may have been copied or renamed, and its name is what operators type.
            record["run"] = {**record["run"], "id": run_id}
            self.record, host = self.record or record["run"], record["host"]
            self.samples.append(sample_of(record))
            add_host(self.services, record)
            if skips := {one["what"]: one["reason"] for one in record["skipped"] if one["what"] in LANGUAGES}:
                self.skips[host["name"]] = skips
            if host["status"] != "ok":
                self.failures.append({"name": host["name"], "status": host["status"], "error": host.get("error")})
        return self


def is_measuring(run: Run | None) -> bool:
    return ((run or {}).get("kind") or "benchmark") in MEASURING_KINDS


def sample_of(record: HostFile, *, despite_load: bool = False) -> Sample:
    """Reduces a host file to a sample. `despite_load` is for a visit that may clear a host, and cannot accuse it."""
    host, run = record["host"], record["run"]
    rows = {call: row for row in _rows_in_service(record) if (call := _call(key(row))).benchmark != "empty_loop"}
    telling = {call: row for call, row in rows.items() if _tells_a_cost(call, row, despite_load)}
    medians = [row["ns_per_call"]["median"] if call in telling else math.nan for call, row in rows.items()]
    weak = shared(frozenset(word for row in rows.values() for word in (_text(row.get("weak")) or "").split()))
    return Sample(
        name=host["name"],
        instance_id=_text(host.get("instance_id")),
        run=run["id"],
        started=run["started"],
        profile=_text(run.get("profile")),
        facts=shared(_facts(record)),
        calls=shared(tuple(rows)),
        costs=np.log(medians).astype(np.float32),
        by_vdso=_taking("vdso", rows),
        by_syscall=_taking("syscall", rows),
        weak=weak,
        usable=bool(telling),
        loaded=any(row.get("weak") for row in telling.values()),
    )


def merged(samples: Sequence[Sample]) -> Sample:
    """The typical host among several of one run: median costs, and the most common facts and paths."""
    calls = all_calls(samples)
    return replace(
        samples[0],
        facts=Facts(*map(mode, zip(*(one.facts for one in samples)))),
        calls=calls,
        costs=row_medians(table(samples, calls).T).astype(np.float32),
        loaded=_mostly_loaded(samples),
        by_vdso=_in_most([one.by_vdso for one in samples]),
        by_syscall=_in_most([one.by_syscall for one in samples]),
        hosts=len(samples),
    )


def grouped(samples: Iterable[Sample], by: Callable[[Sample], T]) -> dict[T, list[Sample]]:
    groups: dict[T, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[by(sample)].append(sample)
    return dict(groups)


def came_under_load(before: Sequence[Sample], after: Sequence[Sample]) -> bool:
    return _mostly_loaded(after) and not _mostly_loaded(before)


def _mostly_loaded(samples: Sequence[Sample]) -> bool:
    return 2 * sum(one.loaded for one in samples) > len(samples)


def all_calls(samples: Iterable[Sample]) -> tuple[Call, ...]:
    # Equal tuples are mostly one object, and hashing each would take most of a check's time.
    distinct = {id(one.calls): one.calls for one in samples}.values()
    return shared(tuple(dict.fromkeys(call for calls in distinct for call in calls)))


def table(samples: Sequence[Sample], calls: tuple[Call, ...]) -> Values:
    """A row for each sample and a column for each call, with NaN where one was not measured."""
    others = {id(one.calls): one.calls for one in samples if one.calls is not calls}
    places = {number: _positions(own, calls) for number, own in others.items()}
    rows = []
    for one in samples:
        row = one.costs if one.calls is calls else np.append(one.costs, math.nan)[places[id(one.calls)]]
        rows.append(row)
    return np.array(rows, dtype=float).reshape(len(samples), len(calls))


def known(values: Values) -> Values:
    return values[~np.isnan(values)]


def row_medians(values: Values) -> Values:
    """As numpy.nanmedian, which is many times slower on small tables and warns of empty rows."""
    if values.shape[1] == 0:
        return np.full(len(values), math.nan)
    ordered = np.sort(values, axis=1)
    counts = np.count_nonzero(~np.isnan(values), axis=1)
    rows = np.arange(len(values))
    medians: Values = (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
    return medians


def _rows_in_service(record: HostFile) -> list[Measurement]:
    """The measurements of the source that the host runs on. A comparison of clocksources also holds others."""
    current = current_clocksource(record)
    rows = [row for row in record["measurements"] if row["ns_per_call"]["median"] > 0]
    if record["run"].get("kind") != "compare" and len({str(row.get("clocksource")) for row in rows}) == 1:
        return rows
    return [row for row in rows if row.get("clocksource") == current]


def _facts(record: HostFile) -> Facts:
    values = {
        **record["host"],
        "clocksource": current_clocksource(record),
        "mitigations": PARTS.join(map(": ".join, sorted((record["host"].get("mitigations") or {}).items()))),
        "tool_version": record["run"].get("tool_version"),
    }
    return Facts(*(_text(values.get(name)) for name in Facts._fields))


def _text(value: Any) -> str | None:
    if isinstance(value, Mapping):
        value = [part for _name, part in sorted(value.items())]
    if isinstance(value, list):
        value = " ".join(str(part) for part in value if part)
    return str(value) if value else None


def _taking(path: str, rows: Mapping[Call, Measurement]) -> frozenset[str]:
    return shared(frozenset(call.name for call, row in rows.items() if row.get("path") == path))


def _in_most(sets: Sequence[frozenset[str]]) -> frozenset[str]:
    counts: Counter[str] = Counter()
    for names, hosts in Counter(sets).items():
        counts.update(dict.fromkeys(names, hosts))
    return frozenset(name for name, count in counts.items() if 2 * count > len(sets))


def _tells_a_cost(call: Call, row: Measurement, despite_load: bool) -> bool:
    """Whether the figure can be judged. A batch is far shorter than a time slice, so load hardly moves its median."""
    marks = row.get("weak")
    if not marks:
        return True
    # Several workers wait for each other's CPUs, and a busy sibling thread can double the shortest calls.
    withstands_load = call.threads == 1 and call.benchmark in READ_THE_SOURCE
    return _LOAD.issuperset(marks) and (withstands_load or despite_load)


@lru_cache(maxsize=4096)
def _group(instance_type: str | None, cpu_model: str | None) -> str:
    return ", ".join(filter(None, (instance_type, cpu_model))) or "unknown hardware"


@lru_cache(maxsize=65536)
def _call(identity: tuple[tuple[str, str], ...]) -> Call:
    names = dict(identity)
    language, benchmark = names.pop("language"), names.pop("benchmark")
    threads = int(names["threads"]) if names["threads"].isdecimal() else 1
    layout = " ".join(f"{name}={names.pop(name)}" for name in _HOW_WORKERS_RUN if name in names)
    details = ", ".join(
        value for name, value in names.items() if name != "clocksource" and (name, value) != ("harness", "native")
    )
    title = f"{language} {benchmark} ({details})" if details else f"{language} {benchmark}"
    return Call(language, benchmark, title, threads, layout)


@lru_cache(maxsize=1024)
def _positions(own: tuple[Call, ...], wanted: tuple[Call, ...]) -> NDArray[np.int_]:
    position = {call: index for index, call in enumerate(own)}
    return np.array([position.get(call, len(own)) for call in wanted], dtype=int)


@lru_cache(maxsize=4096)
def _first_seen(value: Any) -> Any:
    return value


def shared(value: T) -> T:
    """One copy of a value that thousands of host files repeat."""
    return _first_seen(value)  # type: ignore[no-any-return]
