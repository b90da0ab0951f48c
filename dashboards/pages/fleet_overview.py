"""The state of the fleet now."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import variables
from ..kit.influxql import CALL, HOSTS, IN_USE, chosen, where
from ..kit.page import page
from ..kit.panels import (
    ANY,
    HOST,
    IMAGE,
    INSTANCE_TYPE,
    PATH,
    SEEN,
    WEAK,
    Column,
    Panel,
    cost,
    count,
    drill_down,
    listing,
    transform,
)

# Hosts that were retired weeks ago are not the fleet's state.
_RECENT = "time >= ${__to}ms - ${days}d"
_OK = '"ok" = 1'
_SOURCE = Column("clocksource_current", "Clocksource")
_LATEST_FACTS = f"""SELECT last("ok") AS "ok", "instance_type", "image", "kernel", "clocksource_current"
    FROM "timer_host" {where(HOSTS, _OK, _RECENT)} GROUP BY "host" """
_SILENT = f"""(
        SELECT last("run_started_ms") AS "seen", "instance_type", "image"
        FROM "timer_host" {where(HOSTS, _OK)} GROUP BY "host"
    ) WHERE "seen" < ${{__to}} - ${{days}} * 86400000"""


def dashboard() -> Dashboard:
    return page(
        "Fleet overview",
        "Who is on which clocksource, who pays for system calls, the worst hosts, and those not heard from.",
        [
            [
                count("Hosts", "Hosts with a recent run that succeeded.", _total("ok", _OK), steps=()),
                count(
                    "Reading by system call",
                    "Hosts whose clock reads enter the kernel, unless that is accepted.",
                    _total("syscall_reads"),
                ),
                count(
                    "Fallen back",
                    "Hosts that lost the TSC, or run on a last-resort source, unless that is accepted.",
                    _total("fell_back"),
                ),
                count(
                    "Not heard from",
                    "Hosts seen in this time range, but not lately.",
                    f'SELECT count("seen") FROM {_SILENT}',
                    steps=((1, "orange"),),
                ),
            ],
            [_sources(), _system_calls()],
            [_worst(), _regressed()],
            [_silent(), _failed()],
            [_hosts()],
        ],
        variables=[variables.benchmark(), variables.choice("days", "Recent (days)", ["2", "8", "15", "32"], "8")],
        days=90,
    )


def _latest(field: str, *conditions: str, beside: str = "") -> str:
    return f"""(SELECT last("{field}") AS "{field}" {beside} FROM "timer_host"
        {where(HOSTS, _RECENT, *conditions)} GROUP BY "host")"""


def _total(field: str, *conditions: str) -> str:
    return f'SELECT sum("{field}") FROM {_latest(field, *conditions)}'


def _sources() -> Panel:
    grouped = {"operation": "groupby", "aggregations": []}
    counted = {"operation": "aggregate", "aggregations": ["count"]}
    hosts = Column("host (count)", "Hosts")
    return listing(
        "Who is on which source",
        "Hosts by instance type and the clocksource they ran on when last seen. A type on two sources needs a look.",
        _LATEST_FACTS,
        [INSTANCE_TYPE, _SOURCE, hosts],
        largest_first=hosts,
        prepare=[transform("groupBy", fields={"instance_type": grouped, _SOURCE.name: grouped, "host": counted})],
    )


def _system_calls() -> Panel:
    facts = '"instance_type", "image", "clocksource_current"'
    return listing(
        "Who pays for system calls",
        "Hosts on which an everyday clock read was last seen to enter the kernel, unless that is accepted.",
        f"""SELECT "syscall_reads", {facts} FROM {_latest("syscall_reads", beside=f", {facts}")}
            WHERE "syscall_reads" = 1 GROUP BY "host" """,
        [HOST, _SOURCE, INSTANCE_TYPE, IMAGE, SEEN],
    )


def _worst() -> Panel:
    return listing(
        "Worst hosts",
        "The latest cost of the chosen call on the source that each host runs on, dearest first.",
        f"""SELECT last("median_ns") AS "ns", "path", "weak", "instance_type" FROM "timer_call"
            {where(HOSTS, CALL, IN_USE, _RECENT)} GROUP BY "host" """,
        [HOST, cost(), PATH, INSTANCE_TYPE, WEAK],
        largest_first=cost(),
    )


def _regressed() -> Panel:
    regressions = Column("regressions", "Regressions", steps=ANY)
    return listing(
        "Hosts with regressions",
        "Hosts against which the latest regression check found something that nobody has acknowledged.",
        f'SELECT "regressions" FROM {_latest("regressions")} WHERE "regressions" > 0 GROUP BY "host"',
        [Column("host", "Host", link=drill_down("regression-review", "host")), regressions, SEEN],
        largest_first=regressions,
    )


def _silent() -> Panel:
    seen = Column("seen", "Last success", "dateTimeFromNow")
    return listing(
        "Hosts not heard from",
        "Hosts with a successful run in this time range, but no recent one. Retired hosts are among them.",
        f'SELECT "seen", "instance_type", "image" FROM {_SILENT} GROUP BY "host"',
        [HOST, seen, INSTANCE_TYPE, IMAGE],
        largest_first=seen,
    )


def _failed() -> Panel:
    return listing(
        "Hosts whose last run failed",
        "Failed and unreachable hosts. Their type and image may be unknown, so only the host filter applies.",
        f"""SELECT "ok", "status", "error" FROM (
                SELECT last("ok") AS "ok", "status", "error" FROM "timer_host"
                {where(chosen("host"), _RECENT)} GROUP BY "host"
            ) WHERE "ok" = 0 GROUP BY "host" """,
        [HOST, Column("status", "Status"), Column("error", "Error"), SEEN],
    )


def _hosts() -> Panel:
    return listing(
        "All hosts",
        "What each host ran when it was last seen, by an audit or a benchmark.",
        _LATEST_FACTS,
        [HOST, _SOURCE, INSTANCE_TYPE, IMAGE, Column("kernel", "Kernel"), SEEN],
    )
