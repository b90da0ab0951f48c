"""Instance types and clocksources side by side, with the sources that comparisons tried."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import variables
from ..kit.influxql import BASIC, CALL, HOSTS, IN_USE, where
from ..kit.page import page
from ..kit.panels import CLOCKSOURCE, IMAGE, Column, cost, drill_down, listing, ranking

_TYPE = Column("instance_type", "Instance type", link=drill_down("thread-scaling", "instance_type"))
_SPREAD = 'median("each") AS "ns", min("each") AS "best", max("each") AS "worst", count("each") AS "hosts"'
_SPREAD_COLUMNS = [
    cost("ns", "Median"),
    cost("best", "Best host"),
    cost("worst", "Worst host"),
    Column("hosts", "Hosts"),
]


def dashboard() -> Dashboard:
    return page(
        "Instance types and clocksources",
        "What a call costs on each instance type and clocksource.",
        [
            [
                ranking(
                    "Cost by type and source",
                    "The median host's latest cost for the chosen call, on each source in use or compared.",
                    _across_hosts('median("each")', '"instance_type", "clocksource"', CALL),
                    "$tag_instance_type on $tag_clocksource",
                ),
                listing(
                    "Spread between hosts",
                    "Hosts of one type on one source should agree. A wide spread points at a host, not at the type.",
                    _across_hosts(_SPREAD, '"instance_type", "clocksource"', CALL),
                    [_TYPE, CLOCKSOURCE, *_SPREAD_COLUMNS],
                ),
            ],
            [
                listing(
                    "Cost by image",
                    "The chosen call on the source that each host ran on, for each image.",
                    _across_hosts(_SPREAD, '"instance_type", "image"', CALL, IN_USE),
                    [_TYPE, IMAGE, *_SPREAD_COLUMNS],
                )
            ],
            [
                listing(
                    "Every call",
                    "Each call with one worker: the median of all runs in this time range. Columns can be filtered.",
                    # Taking each host's latest figure first would need a series for every host and call.
                    f"""SELECT median("median_ns") AS "ns" FROM "timer_call" {where(HOSTS, BASIC)}
                        GROUP BY "language", "benchmark", "instance_type", "clocksource" """,
                    [Column("language", "Language"), Column("benchmark", "Call"), _TYPE, CLOCKSOURCE, cost()],
                ).height(14)
            ],
        ],
        variables=[variables.benchmark()],
    )


def _across_hosts(figures: str, tags: str, *conditions: str) -> str:
    return f"""SELECT {figures} FROM (
            SELECT last("median_ns") AS "each" FROM "timer_call" {where(HOSTS, *conditions)} GROUP BY "host", {tags}
        ) GROUP BY {tags}"""
