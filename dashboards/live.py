"""The page on the watch's figures. Its panels are the same for InfluxDB and Prometheus, and each has both queries."""

from __future__ import annotations

from typing import Sequence

from grafana_foundation_sdk.builders.dashboard import Dashboard, DatasourceVariable

from .kit import variables
from .kit.influxql import chosen, where
from .kit.page import board
from .kit.panels import COST, Column, Panel, count, listing, minutes
from .kit.promql import PromQL, labelled
from .watch_alerts import NEAR_MISSES, SILENT_MINUTES, WARNING_OFFSET_NS, WARNING_PPM, near_misses_in

_TITLE, _DESCRIPTION = "Live", "What the watch sees on each host, minute by minute."
_HOSTS = f"{chosen('hardware')} AND {chosen('host')}"
# A host that has gone quiet drops out of Prometheus's answers after five minutes, and so out of InfluxDB's.
_RECENT = f"time > ${{__to}}ms - {SILENT_MINUTES}m"
_INFO = 'fleetclock_clocksource_info{hardware=~"$hardware", instance=~"$instance"}'
_SUCCESS = "watch_last_success_timestamp_seconds"


def for_influxdb() -> Dashboard:
    filters = [
        variables.data_source(),
        variables.watch_tag("hardware", "Hardware"),
        variables.watch_tag("host", "Host", chosen("hardware")),
    ]
    return board(_TITLE, _DESCRIPTION, _rows(prometheus=False), variables=filters, span="6h").refresh("1m")


def for_prometheus() -> Dashboard:
    filters = [
        DatasourceVariable("datasource").label("Data source").type("prometheus"),
        variables.prometheus_label("hardware", "Hardware", "fleetclock_clocksource_info"),
        variables.prometheus_label("instance", "Host", 'fleetclock_clocksource_info{hardware=~"$hardware"}'),
    ]
    rows = _rows(prometheus=True)
    return board(_TITLE, _DESCRIPTION, rows, variables=filters, span="6h", tag="fleetclock-prometheus").refresh("1m")


def _newest(figure: str, *others: str) -> str:
    """Each host's last point, with the figure as `Value`, which is Prometheus's name for it."""
    columns = "".join(f', "{name}"' for name in others)
    return f"""SELECT last("{figure}") AS "Value"{columns} FROM "timer_watch"
        {where(_HOSTS, _RECENT)} GROUP BY "host" """


def _of_hosts(figure: str, *labels: str) -> str:
    return labelled(f"fleetclock_{figure}", _INFO, "current", *labels)


def _silent_hosts() -> tuple[str, str]:
    """Lists the hosts whose time of success has stopped moving. That time is the host's own, and may be far off."""
    # The offset makes the last interval end where the time range does.
    moves = f"""SELECT difference(last("{_SUCCESS}")) AS "move" FROM "timer_watch" {where(_HOSTS, "time < ${__to}ms")}
        GROUP BY time({SILENT_MINUTES}m, ${{__to}}ms), "host" fill(previous)"""
    success = f"fleetclock_{_SUCCESS}[$__range]"
    return (
        f"""SELECT "Value" FROM (SELECT last("move") AS "Value" FROM ({moves}) GROUP BY "host")
            WHERE "Value" = 0 GROUP BY "host" """,
        f"""last_over_time({success}) == last_over_time({success} offset {SILENT_MINUTES}m)
            and on (instance, job) last_over_time({_INFO}[$__range])""",
    )


def _early_warnings(host: Column, *, prometheus: bool) -> list[Panel]:
    def worst_first(title: str, description: str, value: Column, influxql: str, promql: str) -> Panel:
        above_zero = f'SELECT "Value" FROM ({influxql}) WHERE "Value" > 0 GROUP BY "host"'
        query = PromQL(f"{promql} > 0") if prometheus else above_zero
        return listing(title, description, query, [host, value], largest_first=value)

    return [
        worst_first(
            "Near misses of the watchdog",
            "Reads that the kernel's watchdog retried or skipped in this time range.",
            Column("Value", "Near misses", "none"),
            f'SELECT {NEAR_MISSES} AS "Value" FROM "timer_watch" {where(_HOSTS)} GROUP BY "host"',
            labelled(f"({near_misses_in('$__range')})", _INFO, "current"),
        ),
        worst_first(
            "Offset between CPUs",
            "The least by which the clocks of two CPUs are proved to differ.",
            Column("Value", "Offset", "s", [(WARNING_OFFSET_NS / 1e9, "red")]),
            _newest("cpu_offset_seconds"),
            _of_hosts("cpu_offset_seconds"),
        ),
        worst_first(
            "Correction of the rate",
            "How much the kernel speeds the clock up or slows it down. Most time daemons stop at 500 ppm.",
            Column("Value", "Correction", "ppm", [(WARNING_PPM, "red")]),
            f'SELECT abs("Value") AS "Value" FROM ({_newest("clock_correction_ppm")}) GROUP BY "host"',
            f"abs({_of_hosts('clock_correction_ppm')})",
        ),
    ]


def _rows(*, prometheus: bool) -> Sequence[Sequence[Panel]]:
    def query(influxql: str, promql: str) -> str | PromQL:
        return PromQL(promql) if prometheus else influxql

    def hosts_with(figure: str) -> str | PromQL:
        return query(f'SELECT sum("Value") FROM ({_newest(figure)})', f"sum({_of_hosts(figure)})")

    def label(info: str, name: str, title: str) -> Column:
        return Column(name if prometheus else f"{info}_{name}", title)

    host, source = Column("instance" if prometheus else "host", "Host"), label("clocksource", "current", "Clocksource")
    cost = Column("Value", "Cost", "s", [(ns / 1e9, colour) for ns, colour in COST])
    changed, change = Column("Value", "Changed", "dateTimeAsIso"), "clocksource_last_change"
    totals = [
        count(
            "Hosts",
            "Hosts whose figures are arriving.",
            query(f'SELECT count("Value") FROM ({_newest("watch_success")})', f"count({_INFO})"),
            steps=(),
        ),
        count("Fallen back", "On a slow source, or with a TSC found faulty.", hosts_with("clocksource_fell_back")),
        count("Entering the kernel", "Each clock read is a system call.", hosts_with("clock_read_enters_kernel")),
    ]
    silent = listing(
        "Silent hosts",
        f"Seen in this time range, with no successful check in its last {SILENT_MINUTES} minutes.",
        query(*_silent_hosts()),
        [host],
    )
    fallen = listing(
        "Hosts that fell back",
        "The runbook says what to do.",
        query(
            f"""SELECT "Value", "{source.name}" FROM ({_newest("clocksource_fell_back", source.name)})
                WHERE "Value" = 1 GROUP BY "host" """,
            f"{_of_hosts('clocksource_fell_back')} == 1",
        ),
        [host, source],
    )
    persisted = label("clocksource_persisted", "name", "Persisted")
    strayed = listing(
        "Hosts not on their persisted source",
        "They were switched by hand, or the kernel does not offer what they are set to run.",
        query(
            f"""SELECT "Value", "{source.name}", "{persisted.name}"
                FROM ({_newest("clocksource_runs_persisted", source.name, persisted.name)})
                WHERE "Value" = 0 GROUP BY "host" """,
            labelled(_of_hosts("clocksource_runs_persisted"), "fleetclock_clocksource_persisted_info", "name")
            + " == 0",
        ),
        [host, source, persisted],
    )
    stepped = listing(
        "Last step of the wall clock",
        "A step back is negative.",
        query(_newest("clock_last_step_seconds"), _of_hosts("clock_last_step_seconds")),
        [host, Column("Value", "Step", "s")],
    )
    before, reason = label(change, "from", "From"), label(change, "reason", "Reason")
    changes = listing(
        "Last change of source",
        "When each host came to its source, and the kernel's reason. A switch that was asked for has none.",
        query(
            f"""SELECT "Value" * 1000 AS "Value", "{before.name}", "{source.name}", "{reason.name}"
                FROM ({_newest(f"{change}_timestamp_seconds", before.name, source.name, reason.name)})
                GROUP BY "host" """,
            labelled(_of_hosts(f"{change}_timestamp_seconds"), f"fleetclock_{change}_info", "from", "reason")
            + " * 1000",
        ),
        [host, changed, before, source, reason],
        largest_first=changed,
    )
    hardware = label("clocksource", "hardware", "Hardware")
    costs = listing(
        "Cost now",
        "One call of gettimeofday, at each host's last check.",
        query(_newest("clock_read_seconds", source.name, hardware.name), _of_hosts("clock_read_seconds", "hardware")),
        [host, hardware, source, cost],
        largest_first=cost,
    )
    dearest = minutes(
        "Dearest read on each source",
        "The host that pays most for one call of gettimeofday.",
        query(
            f"""SELECT max("clock_read_seconds") FROM "timer_watch" {where(_HOSTS)}
                GROUP BY time($__interval), "clocksource" fill(null)""",
            f"max by (current) {_of_hosts('clock_read_seconds')}",
        ),
        "{{current}}" if prometheus else "$tag_clocksource",
        "s",
    ).interval("2m")
    return [
        totals,
        [fallen, silent, strayed, stepped],
        _early_warnings(host, prometheus=prometheus),
        [changes],
        [costs, dearest],
    ]
