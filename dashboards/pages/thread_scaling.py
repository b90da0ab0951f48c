"""What happens when several CPUs read the clock at once."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import variables
from ..kit.influxql import HOSTS, chosen, where
from ..kit.page import page
from ..kit.panels import CLOCKSOURCE, INSTANCE_TYPE, Column, bars_by_number, cost, listing

_ROWS = f"{HOSTS} AND {chosen('benchmark')} AND {chosen('clocksource')} AND \"harness\" = 'native'"
_LAYOUT = '"instance_type", "clocksource", "threads", "workers", "placement", "smt", "jvm"'


def dashboard() -> Dashboard:
    rate = bars_by_number(
        "Calls a second on $clocksource, by threads",
        "All threads together, in the best placement and JVM, on the median host. Flat bars mean that readers queue.",
        _by_threads("calls_per_second", best="max"),
        x="threads",
        series="instance_type",
        unit="ops",
    )
    costs = bars_by_number(
        "Cost of a call on $clocksource, by threads",
        "What each thread pays, in the best placement and JVM, on the median host. Level bars mean that it scales.",
        _by_threads("median_ns", best="min"),
        x="threads",
        series="instance_type",
        unit="ns",
    )
    layouts = listing(
        "Every layout",
        "The median host for threads and processes, packed or spread over the CPUs, with and without SMT siblings.",
        f"""SELECT median("each") AS "ns", median("total") AS "rate" FROM (
                SELECT last("median_ns") AS "each", "calls_per_second" AS "total" FROM "timer_call"
                {where(_ROWS)} GROUP BY "host", {_LAYOUT}
            ) GROUP BY {_LAYOUT}""",
        [
            INSTANCE_TYPE,
            CLOCKSOURCE,
            Column("threads", "Workers"),
            Column("workers", "Kind"),
            Column("placement", "Placement"),
            Column("smt", "SMT"),
            Column("jvm", "Other JVM"),
            cost(),
            Column("rate", "Calls a second", "ops"),
        ],
    )
    return page(
        "Thread scaling",
        "How the chosen call scales with the number of workers, on each source measured, in use or only compared.",
        [[rate.repeat("clocksource")], [costs.repeat("clocksource")], [layouts]],
        variables=[
            variables.benchmark("\"threads\" != '1'"),
            variables.several(variables.call_tag("clocksource", "Clocksource", HOSTS)),
        ],
    )


def _by_threads(field: str, *, best: str) -> str:
    # One worker is the same as a thread and as a process, and may have been measured as either.
    threads = "(\"workers\" = 'threads' OR \"threads\" = '1')"
    return f"""SELECT median("best") AS "value" FROM (
            SELECT {best}("each") AS "best" FROM (
                SELECT last("{field}") AS "each" FROM "timer_call" {where(_ROWS, threads)} GROUP BY "host", {_LAYOUT}
            ) GROUP BY "host", "instance_type", "threads"
        ) GROUP BY "instance_type", "threads" """
