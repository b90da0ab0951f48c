"""Every query of the built dashboards and alerts, expanded as Grafana does and run on a real InfluxDB."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.integration.influx.story import AUDIT_DAY, LARGE, NEW_IMAGE, ODD_NAME, OLD_IMAGE, SMALL, milliseconds
from tests.support.grafana import ALERTS, DASHBOARDS, queries_of

# On this host every panel of the host's page has something to show.
SELECTIONS = {"host-detail": {"host": "fallen"}}
NOT_ON_THAT_HOST = {("host-detail", "Kernel changed"), ("host-detail", "Image changed")}


def picked(rows, *names):
    found = [tuple(row[name] for name in names) for row in rows]
    return sorted(row if len(names) > 1 else row[0] for row in found)


def only_value(rows):
    [row] = rows
    [value] = [value for name, value in row.items() if name != "Time"]
    return value


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_query_returns_data(grafana, name):
    board = grafana.open(name, **SELECTIONS.get(name, {}))

    empty = {(name, title) for title, query in queries_of(DASHBOARDS[name]) if not board.series(query)}
    assert empty <= NOT_ON_THAT_HOST


@pytest.mark.parametrize("name", DASHBOARDS)
def test_every_column_that_a_table_names_is_filled(grafana, name):
    board = grafana.open(name, **SELECTIONS.get(name, {}))

    for panel in (panel for panel in DASHBOARDS[name]["panels"] if panel["type"] == "table"):
        filled = {column for row in board.rows(panel["title"]) for column, value in row.items() if value is not None}
        named = {override["matcher"]["options"].partition(" (")[0] for override in panel["fieldConfig"]["overrides"]}
        assert named - filled <= ({"first_bad_run"} if panel["title"] == "Regressions of groups" else set())


def test_drop_downs_list_what_there_is_and_narrow_each_other(grafana):
    options = grafana.open("thread-scaling").options
    assert options["instance_type"] == [SMALL, LARGE, "t3.nano", "unknown"]
    assert options["image"] == [NEW_IMAGE, OLD_IMAGE, "unknown"]
    assert options["clocksource"] == ["acpi_pm", "hpet", "tsc"]
    assert {"gettimeofday", "nano_time"} <= set(options["benchmark"])
    assert "time" not in options["benchmark"]

    narrowed = grafana.open("fleet-overview", instance_type=SMALL, image=OLD_IMAGE).options
    assert narrowed["host"] == [ODD_NAME, "noisy", "reimaged"]
    assert "time" in narrowed["benchmark"]
    assert "empty_loop" not in narrowed["benchmark"]


def test_awkward_names_can_be_picked(grafana):
    board = grafana.open("fleet-overview", host=[ODD_NAME, "reimaged"], image=[NEW_IMAGE, OLD_IMAGE])

    assert picked(board.rows("Worst hosts"), "host") == [ODD_NAME, "reimaged"]


def test_fleet_overview(grafana):
    board = grafana.open("fleet-overview")

    totals = [
        only_value(board.rows(title)) for title in ("Hosts", "Reading by system call", "Fallen back", "Not heard from")
    ]
    assert totals == [8, 1, 1, 2]
    for title in ("Who is on which source", "All hosts"):
        sources = dict(picked(board.rows(title), "host", "clocksource_current"))
        assert sources == {
            **dict.fromkeys([ODD_NAME, "audited", "mended", "noisy", "reimaged", "slowed", "steady"], "tsc"),
            "fallen": "hpet",
        }
    assert picked(board.rows("Who pays for system calls"), "host", "clocksource_current", "Time") == [
        ("fallen", "hpet", milliseconds(28))
    ]
    costs = dict(picked(board.rows("Worst hosts"), "host", "ns"))
    assert costs == {"fallen": 510, "slowed": 45, "steady": 30, "mended": 30, "noisy": 30, "reimaged": 15, ODD_NAME: 15}
    assert picked(board.rows("Hosts with regressions"), "host", "regressions") == [("slowed", 1)]
    assert picked(board.rows("Hosts not heard from"), "host", "seen") == [
        ("broken", milliseconds(14)),
        ("retired", milliseconds(7)),
    ]
    assert picked(board.rows("Hosts whose last run failed"), "host", "status", "error") == [
        ("broken", "unreachable", "Connection timed out")
    ]


def test_instance_types(grafana):
    board = grafana.open("instance-types")

    assert picked(board.rows("Cost by type and source"), "instance_type", "clocksource", "median") == [
        (SMALL, "tsc", 15),
        (LARGE, "acpi_pm", 1020),
        (LARGE, "hpet", 510),
        (LARGE, "tsc", 30),
    ]
    spread = picked(board.rows("Spread between hosts"), "instance_type", "clocksource", "best", "worst", "hosts")
    assert (LARGE, "tsc", 30, 45, 6) in spread
    assert picked(board.rows("Cost by image"), "instance_type", "image", "ns", "worst") == [
        (SMALL, NEW_IMAGE, 15, 15),
        (SMALL, OLD_IMAGE, 15, 30),
        (LARGE, OLD_IMAGE, 30, 510),
    ]
    calls = picked(board.rows("Every call"), "language", "benchmark", "instance_type", "clocksource", "ns")
    assert ("java", "nano_time", SMALL, "tsc", 15.5) in calls


def test_thread_scaling(grafana):
    on_tsc = grafana.open("thread-scaling", clocksource="tsc", instance_type=SMALL)
    on_hpet = grafana.open("thread-scaling", clocksource="hpet", host="fallen")
    rate, cost = "Calls a second on $clocksource, by threads", "Cost of a call on $clocksource, by threads"

    for threads in (1, 2, 4, 8):
        assert (str(threads), round(threads * 1e9 / 15)) in picked(on_tsc.rows(rate), "threads", "value")
        assert (str(threads), round(1e9 / 510)) in picked(on_hpet.rows(rate), "threads", "value")
        assert (str(threads), 510 * threads) in picked(on_hpet.rows(cost), "threads", "value")
    layouts = picked(on_hpet.rows("Every layout"), "workers", "threads", "ns", "rate")
    assert len(layouts) == 7
    assert ("processes", "4", 2040, round(1e9 / 510)) in layouts


def test_host_detail(grafana):
    board = grafana.open("host-detail", host="steady")

    assert picked(board.rows("Host"), "Time", "kernel", "cpus") == [(milliseconds(AUDIT_DAY), "6.1.0", 8)]
    assert picked(board.rows("History of $benchmark"), "median", "low", "high") == [(30, 29.7, 30.3)] * 6
    assert picked(board.rows("$benchmark on each source"), "clocksource", "ns", "path", "in_use") == [
        ("acpi_pm", 1020, "syscall", False),
        ("tsc", 30, "vdso", True),
    ]
    assert ("c", "rdtsc", 12, "tsc") in picked(board.rows("Every call"), "language", "benchmark", "ns", "clocksource")
    assert board.rows("Clocksource changed") == []
    findings = grafana.open("host-detail", host="mended").rows("Findings")
    assert picked(findings, "id", "Time") == [("syscall-fallback", milliseconds(21))]


def test_regression_review(grafana):
    board = grafana.open("regression-review")

    assert picked(board.rows("Regressions of hosts"), "host", "ratio", "first_bad_run", "changes", "acknowledged") == [
        ("slowed", 1.5, "2026-03-22T10-00-00Z", "kernel: 6.1.0 → 6.8.0", False)
    ]
    assert picked(board.rows("Regressions of groups"), "group", "ratio") == [(LARGE, 1.2)]
    by_image = picked(board.rows("History by type and image"), "image", "median")
    assert by_image.count((NEW_IMAGE, 15)) == 3
    assert {median for _, median in by_image} == {15, 22.5, 30, 37.5}
    slowed = [row["median_ns"] for row in board.rows("History by host") if row["host"] == "slowed"]
    assert slowed == [30, 30, 30, 45, 45]
    ratios = dict(picked(board.rows("Latest against usual"), "host", "ratio"))
    assert {host: ratio for host, ratio in ratios.items() if ratio > 1} == {"slowed": 1.5, "fallen": 17}


@pytest.mark.parametrize("name", ["regression-review", "host-detail"])
@pytest.mark.parametrize(
    ("annotation", "host", "value", "day"),
    [
        ("Kernel changed", "slowed", "6.8.0", 21),
        ("Image changed", "reimaged", NEW_IMAGE, 14),
        ("Clocksource changed", "fallen", "hpet", 28),
        ("Clocksource changed", "mended", "tsc", 28),
    ],
)
def test_a_change_is_marked_once_at_its_run(grafana, name, annotation, host, value, day):
    marks = grafana.open(name, host=host).rows(annotation)

    assert picked(marks, "Time", "text", "tags") == [(milliseconds(day), value, host)]


def test_across_the_fleet_only_real_changes_are_marked(grafana):
    board = grafana.open("regression-review")

    assert picked(board.rows("Kernel changed"), "Time", "text", "tags") == [(milliseconds(21), "6.8.0", "slowed")]
    assert picked(board.rows("Clocksource changed"), "Time") == [milliseconds(28)]
    assert picked(board.rows("Image first seen"), "Time", "text") == [
        (milliseconds(0), OLD_IMAGE),
        (milliseconds(14), NEW_IMAGE),
    ]


def test_alerts_fire_for_the_right_hosts(grafana):
    assert {uid: grafana.firing(uid) for uid in ALERTS} == {
        "fleetclock-fallback": {"fallen": 1},
        "fleetclock-syscall": {"fallen": 1},
        "fleetclock-slowdown": {"slowed": 1.5, "fallen": 17},
        "fleetclock-regressions": {None: 2},
    }


def test_two_weeks_earlier_only_the_host_since_mended_was_alerting(grafana):
    earlier = replace(grafana, now=grafana.now - timedelta(days=14))

    assert [list(earlier.firing(uid)) for uid in ALERTS] == [["mended"], ["mended"], [], []]
