"""All that is known of one host."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import marks, variables
from ..kit.influxql import BASIC, CALL, IN_USE, chosen, where
from ..kit.page import page
from ..kit.panels import CLOCKSOURCE, IMAGE, INSTANCE_TYPE, PATH, SEEN, WEAK, Column, cost, history, listing

# The other filters only shorten the list of hosts: a host's history spans its images.
_HOST = chosen("host", "shown_host")
_FACTS = [
    INSTANCE_TYPE,
    IMAGE,
    Column("cpu_model", "CPU"),
    Column("cpus", "CPUs"),
    Column("kernel", "Kernel"),
    Column("clocksource_current", "Clocksource"),
    Column("clocksource_available", "Offered"),
    Column("skipped", "Not measured"),
]


def dashboard() -> Dashboard:
    fact_names = ", ".join(f'"{column.name}"' for column in _FACTS)
    facts = listing(
        "Host",
        "The facts of the latest run that succeeded.",
        f"""SELECT last("ok") AS "ok", {fact_names} FROM "timer_host" {where(_HOST, '"ok" = 1')}""",
        [SEEN, *_FACTS],
    )
    past = history(
        "History of $benchmark",
        "One point for each run, on the source that the host ran on, with the bounds of its confidence interval.",
        f"""SELECT "median_ns" AS "median", "ci_low_ns" AS "low", "ci_high_ns" AS "high" FROM "timer_call"
            {where(_HOST, CALL, IN_USE)}""",
        "$col",
    )
    sources = listing(
        "$benchmark on each source",
        "The latest figure on every source that was measured, whether the host ran on it or a comparison tried it.",
        f"""SELECT last("median_ns") AS "ns", "path", "in_use", "weak" FROM "timer_call"
            {where(_HOST, CALL)} GROUP BY "clocksource" """,
        [CLOCKSOURCE, cost(), PATH, Column("in_use", "In use then"), WEAK, SEEN],
    )
    calls = listing(
        "Every call",
        "Each call's latest figure with one worker, on the source in use. CPU-time clocks always enter the kernel.",
        f"""SELECT last("median_ns") AS "ns", "ci_low_ns", "ci_high_ns", "path", "weak", "clocksource"
            FROM "timer_call" {where(_HOST, BASIC, IN_USE)} GROUP BY "language", "benchmark" """,
        [
            Column("language", "Language"),
            Column("benchmark", "Call"),
            cost(),
            Column("ci_low_ns", "Interval from", "ns"),
            Column("ci_high_ns", "Interval to", "ns"),
            PATH,
            CLOCKSOURCE,
            WEAK,
            SEEN,
        ],
    )
    findings = listing(
        "Findings",
        "Each finding, and when it was last reported. One that is older than the host's latest run has gone away.",
        f"""SELECT last("message") AS "message", "accepted", "reason" FROM "timer_finding" {where(_HOST)}
            GROUP BY "id", "severity", "repeat" """,
        [
            SEEN,
            Column("severity", "Severity"),
            Column("id", "Finding"),
            Column("accepted", "Accepted"),
            Column("reason", "Because"),
            Column("message", "Message"),
        ],
        largest_first=SEEN,
    )
    return page(
        "Host detail",
        "One host's facts, history, latest figures and findings.",
        [[facts.height(4)], [past, sources], [findings.height(6)], [calls.height(16)]],
        variables=[variables.one_host(), variables.benchmark()],
        annotations=marks.changes(_HOST),
        days=90,
    )
