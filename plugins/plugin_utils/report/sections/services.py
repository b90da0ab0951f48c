"""Which services pay for the clock, and what tuning gives back: by service, by host and by the hosts' labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Callable, NamedTuple

from ....module_utils.records.census import SOURCE, Service
from ...census.gains import WASTEFUL_CORES, cores_regained, own_cores
from ...text.formats import agreeing, cores, counted, whole
from ...text.printing import and_more, some, table, wrapped
from ..fleet import Context, FleetView, HostView

# services.csv has every row.
_ON_PAGE, _AT_TERMINAL = 50, 5


class FleetService(NamedTuple):
    """One service on all of its hosts."""

    name: str
    hosts: int
    calls_per_second: float
    cores: float
    tunable_cores: float
    own_cores: float
    programs: list[str]
    clocks: list[str]
    # For each cause, that of the host on which it costs most.
    remedies: dict[str, str]


class LabelGroup(NamedTuple):
    value: str
    hosts: int
    to_tune: int
    to_investigate: int
    # None where no host of it has a census.
    tunable_cores: float | None
    own_cores: float | None


def section(fleet: FleetView) -> Context | None:
    counted_hosts = _with_census(fleet)
    if not counted_hosts:
        return None
    services, gainers = by_service(fleet), by_gain(fleet)
    return {
        "services": services[:_ON_PAGE],
        "gainers": gainers[:_ON_PAGE],
        "is_cut": max(len(services), len(gainers)) > _ON_PAGE,
        "counted": len(counted_hosts),
    }


def labels_section(fleet: FleetView) -> Context | None:
    names = sorted({name for host in fleet.hosts for name in host.labels})
    tables = {}
    for name in names:
        members: dict[str, list[HostView]] = defaultdict(list)
        for host in fleet.hosts:
            members[host.labels.get(name, "")].append(host)
        groups = [_label_group(value, hosts) for value, hosts in sorted(members.items())]
        tables[name] = sorted(groups, key=lambda one: (-(one.tunable_cores or 0), -one.to_tune - one.to_investigate))
    return {"tables": tables, "has_census": bool(_with_census(fleet))} if tables else None


def sentences(fleet: FleetView) -> list[str]:
    """The fleet's answer. It is empty unless a census was asked for."""
    counted_hosts = _with_census(fleet)
    skipped = sum(any(skip["what"] == "census" for skip in host.record["skipped"]) for host in fleet.hosts)
    services = by_service(fleet)
    said = [_gain_sentence(fleet, services), _own_sentence(services)]
    if counted_hosts and not any(row["cores"] >= WASTEFUL_CORES for host in counted_hosts for row in host.services):
        where = counted(len(counted_hosts), "host")
        said.append(f"The census of {where} found no service that spends 1% of a core on time system calls.")
    if skipped:
        said.append(f"The census was skipped on {counted(skipped, 'host')}.")
    return [text for text in said if text]


def terminal_lines(fleet: FleetView) -> list[str]:
    services = [one for one in by_service(fleet) if one.cores >= WASTEFUL_CORES]
    if not services:
        return []
    rows = [
        [one.name, whole(one.hosts), whole(one.calls_per_second), cores(one.cores), ", ".join(one.remedies)]
        for one in services[:_AT_TERMINAL]
    ]
    lines = ["", *table(["SERVICE", "HOSTS", "SYSTEM CALLS A SECOND", "CORES", "CAUSE"], rows)]
    lines += and_more(len(services) - _AT_TERMINAL, "service", " in services.csv")
    gainers = [f"{host.name} ({cores(host.tunable_cores)})" for host in by_gain(fleet)]
    if len(gainers) > 1:
        lines += wrapped(f"Cores that tuning gives back: {some(gainers, _AT_TERMINAL)}")
    return lines


def by_service(fleet: FleetView) -> list[FleetService]:
    """The dearest first."""
    rows: dict[str, list[tuple[HostView, Service]]] = defaultdict(list)
    for host in fleet.hosts:
        for row in host.services:
            rows[row["service"]].append((host, row))
    return sorted((_fleet_service(name, own) for name, own in rows.items()), key=lambda one: (-one.cores, one.name))


def by_gain(fleet: FleetView) -> list[HostView]:
    """The hosts to which a tune gives cores back, with the most first."""
    return sorted((host for host in fleet.hosts if host.tunable_cores), key=lambda host: -host.tunable_cores)


def _with_census(fleet: FleetView) -> list[HostView]:
    return [host for host in fleet.hosts if "census" in host.record]


def _fleet_service(name: str, rows: list[tuple[HostView, Service]]) -> FleetService:
    parts = sorted((part for _host, row in rows for part in row["parts"]), key=lambda part: -part["cores"])
    remedies: dict[str, str] = {}
    for part in parts:
        remedies.setdefault(part["cause"], part["remedy"])
    tunable = sum(row.get("cores_regained", 0) for host, row in rows if host.gains_by_tune)
    if tunable and SOURCE in remedies:
        remedies[SOURCE] = "Tune its hosts."
    return FleetService(
        name,
        hosts=len(rows),
        calls_per_second=sum(row["calls_per_second"] for _host, row in rows),
        cores=sum(row["cores"] for _host, row in rows),
        tunable_cores=tunable,
        own_cores=sum(own_cores(row) for _host, row in rows),
        programs=_commonest(rows, lambda row: row["programs"]),
        clocks=_commonest(rows, lambda row: row["clocks"]),
        remedies=remedies,
    )


def _commonest(rows: list[tuple[HostView, Service]], names_of: Callable[[Service], list[str]]) -> list[str]:
    counts = Counter(name for _host, row in rows for name in names_of(row))
    return [name for name, _count in counts.most_common(4)]


def _label_group(value: str, hosts: list[HostView]) -> LabelGroup:
    lists = Counter(host.todo for host in hosts)
    tunable = own = None
    if any("census" in host.record for host in hosts):
        tunable = sum(host.tunable_cores for host in hosts)
        own = sum(own_cores(row) for host in hosts for row in host.services)
    return LabelGroup(value, len(hosts), lists["tune"], lists["investigate"], tunable, own)


def _gain_sentence(fleet: FleetView, services: list[FleetService]) -> str:
    to_tune = [host for host in fleet.hosts if host.gains_by_tune]
    known = [host for host in to_tune if "census" in host.record]
    gain = cores_regained(row for host in known for row in host.services)
    if gain.about < WASTEFUL_CORES:
        return ""
    hosts = agreeing(len(known), "this host", f"these {len(known):,} hosts")
    if len(known) < len(to_tune):
        hosts = f"the {counted(len(known), 'host')} that had a census"
    top = max(services, key=lambda one: one.tunable_cores)
    return (
        f"Tuning {hosts} gives back about {cores(gain.about)} cores ({cores(gain.low)} to {cores(gain.high)}), "
        f"{_part(top.tunable_cores, gain.about)} of them in {top.name}."
    )


def _own_sentence(services: list[FleetService]) -> str:
    if not any(one.own_cores >= WASTEFUL_CORES for one in services):
        return ""
    total, top = sum(one.own_cores for one in services), max(services, key=lambda one: one.own_cores)
    return (
        f"Services that miss the vDSO by themselves spend about {cores(total)} cores on that, "
        f"{_part(top.own_cores, total)} of them in {top.name}."
    )


def _part(part: float, total: float) -> str:
    return "all" if cores(part) == cores(total) else cores(part)
