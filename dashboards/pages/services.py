"""Which services pay for the clock, from each host's latest census."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import marks
from ..kit.influxql import HOSTS, where
from ..kit.page import page
from ..kit.panels import HOST, SEEN, Column, Panel, Steps, count, history, listing, transform

_HOSTS = f'FROM "timer_host" {where(HOSTS)} GROUP BY "host"'
_WASTE: Steps = ((0.01, "orange"), (1, "red"))
_SERVICE, _CAUSE = Column("service", "Service"), Column("cause", "Cause")
_CORES = Column("cores", "Cores", steps=_WASTE)
_TUNABLE = Column("tunable_cores", "Tuning gives back", steps=_WASTE)
_DETAILS = [
    Column("calls_per_second", "System calls a second", "short"),
    Column("programs", "Programs"),
    Column("clocks", "Clocks"),
    Column("remedy", "Remedy"),
]


def dashboard() -> Dashboard:
    return page(
        "Services",
        "The cores that services spend on time system calls, by each host's latest census.",
        [
            [
                _total("Cores that tuning gives back", "On hosts that are advised to switch.", "census_tunable_cores"),
                _total("Cores lost by services themselves", "No clocksource would mend these.", "census_own_cores"),
            ],
            [
                _by_service(),
                history(
                    "Cores in time system calls",
                    "One point for each census. A tune or a new library shows as a step.",
                    f'SELECT "census_cores" {_HOSTS}',
                    "$tag_host",
                    unit="none",
                ),
            ],
            [
                listing(
                    "Services by host",
                    "Each host's five dearest, and the rest as one.",
                    _latest([_SERVICE, _CAUSE, _TUNABLE, *_DETAILS]),
                    [HOST, _SERVICE, _CORES, _TUNABLE, _CAUSE, *_DETAILS, SEEN],
                    largest_first=_CORES,
                ).height(14)
            ],
        ],
        annotations=[marks.rollouts()],
        days=14,
    )


def _total(title: str, description: str, field: str) -> Panel:
    query = f'SELECT sum("cores") FROM (SELECT last("{field}") AS "cores" {_HOSTS})'
    return count(title, description, query, _WASTE).decimals(1).no_value("no census")


def _latest(columns: list[Column]) -> str:
    """A place that a host's latest census left empty has no cores."""
    fields = ", ".join(f'"{column.name}"' for column in columns)
    places = f'SELECT last("cores") AS "cores", {fields} FROM "timer_service" {where(HOSTS)} GROUP BY "host", "place"'
    return f'SELECT "cores", {fields} FROM ({places}) WHERE "cores" > 0 GROUP BY "host"'


def _by_service() -> Panel:
    grouped = {"operation": "groupby", "aggregations": []}
    summed = {"operation": "aggregate", "aggregations": ["sum"]}
    fields = {_SERVICE.name: grouped, _CAUSE.name: grouped, _CORES.name: summed, _TUNABLE.name: summed}
    sums = [Column(f"{one.name} (sum)", one.title, steps=_WASTE) for one in (_CORES, _TUNABLE)]
    return listing(
        "Dearest services",
        "Summed over the hosts, by their main cause on each.",
        _latest([_SERVICE, _CAUSE, _TUNABLE]),
        [_SERVICE, _CAUSE, *sums],
        largest_first=sums[0],
        prepare=[transform("groupBy", fields=fields)],
    )
