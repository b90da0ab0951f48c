"""Which hosts got slower, since when, and what changed."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..kit import marks, variables
from ..kit.influxql import CALL, HOSTS, IN_USE, NOT_WEAK, chosen, flag, where
from ..kit.page import page
from ..kit.panels import HOST, IMAGE, INSTANCE_TYPE, SLOWDOWN, Column, Panel, cost, drill_down, history, listing

_RATIO = Column("ratio", "Slower by", "suffix:×", SLOWDOWN)
_REPORTED = Column("Time", "Last reported", "dateTimeFromNow")


def dashboard() -> Dashboard:
    of_hosts = _regressions(
        "Regressions of hosts",
        "What the regression check found, newest first. One that the latest check did not repeat has gone away.",
        HOST,
        f"{HOSTS} AND {flag('whole_group', is_set=False)}",
    )
    of_groups = _regressions(
        "Regressions of groups",
        "Hosts of one type and CPU that got slower together, as they do when a new image replaces them all.",
        Column("group", "Group"),
        f"{chosen('instance_type')} AND {chosen('image')} AND {flag('whole_group')}",
    )
    by_image = history(
        "History by type and image",
        "The median cost of the chosen call on each day with a run. It carries on where hosts are replaced.",
        f"""SELECT median("median_ns") FROM "timer_call" {where(HOSTS, CALL, IN_USE)}
            GROUP BY time(1d), "instance_type", "image" fill(none)""",
        "$tag_instance_type, $tag_image",
    )
    by_host = history(
        "History by host",
        "One point for each run, on the source that the host ran on. In a large fleet, narrow the filters first.",
        f'SELECT "median_ns" FROM "timer_call" {where(HOSTS, CALL, IN_USE)} GROUP BY "host"',
        "$tag_host",
    ).data_links([drill_down("host-detail", "host", "__field.labels.host")])
    drift = listing(
        "Latest against usual",
        "Each host's latest cost against its median in this time range, without weak figures. A hint, not a verdict.",
        f"""SELECT last("median_ns") / median("median_ns") AS "ratio", last("median_ns") AS "latest",
                median("median_ns") AS "usual", count("median_ns") AS "runs"
            FROM "timer_call" {where(HOSTS, CALL, IN_USE, NOT_WEAK)} GROUP BY "host", "instance_type" """,
        [HOST, INSTANCE_TYPE, _RATIO, cost("latest", "Latest"), cost("usual", "Usual"), Column("runs", "Runs")],
        largest_first=_RATIO,
    )
    return page(
        "Regression review",
        "Which hosts got slower, since when, and what changed at that point.",
        [[of_hosts], [of_groups.height(6)], [by_image, by_host], [drift]],
        variables=[variables.benchmark()],
        annotations=[*marks.changes(), marks.new_images()],
        days=90,
    )


def _regressions(title: str, description: str, who: Column, condition: str) -> Panel:
    return listing(
        title,
        description,
        f"""SELECT last("message") AS "message", "ratio", "first_bad_run", "changes", "acknowledged", "image"
            FROM "timer_regression" {where(condition)} GROUP BY "{who.name}", "kind", "subject" """,
        [
            _REPORTED,
            who,
            Column("kind", "Kind"),
            _RATIO,
            Column("first_bad_run", "First bad run"),
            Column("changes", "What changed"),
            IMAGE,
            Column("acknowledged", "Acknowledged"),
            Column("message", "Message"),
        ],
        largest_first=_REPORTED,
    )
