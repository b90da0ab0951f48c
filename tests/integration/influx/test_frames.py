"""Every panel, from a real InfluxDB's answer through Grafana's own transformations to what it would draw."""

import re

import pytest

from tests.integration.influx.story import LARGE, SMALL
from tests.support.frames import drawn, from_influxdb, last_shown, table
from tests.support.grafana import ALL, DASHBOARDS

SELECTIONS = {"host-detail": {"host": "fallen"}, "thread-scaling": {"clocksource": "tsc"}}
PANELS = {(name, panel["title"]): panel for name, board in DASHBOARDS.items() for panel in board["panels"]}


def each_panel(*kinds):
    return pytest.mark.parametrize("key", [key for key in PANELS if PANELS[key]["type"] in kinds], ids=": ".join)


@pytest.fixture(scope="module")
def answers(grafana):
    boards = {name: grafana.open(name, **SELECTIONS.get(name, {})) for name in DASHBOARDS}
    return {key: from_influxdb(boards[key[0]], panel) for key, panel in PANELS.items()}


@pytest.fixture(scope="module")
def shown(answers):
    return dict(zip(PANELS, drawn((PANELS[key], answers[key]) for key in PANELS)))


def test_no_kind_of_panel_goes_untested():
    assert {panel["type"] for panel in PANELS.values()} == {"table", "stat", "timeseries", "bargauge", "barchart"}


@each_panel("table")
def test_a_table_has_its_columns_in_order_with_their_units_and_the_servers_values(key, answers, shown):
    panel, [fields] = PANELS[key], shown[key]
    columns = {
        each["matcher"]["options"]: {setting["id"]: setting["value"] for setting in each["properties"]}
        for each in panel["fieldConfig"]["overrides"]
    }
    steps = {step["id"]: step["options"] for step in panel["transformations"]}

    assert [field.name for field in fields] == [column["displayName"] for column in columns.values()]
    for field, column in zip(fields, columns.values()):
        assert field.unit == column.get("unit") or field.type == "time"
    by_name = dict(zip(columns, fields))
    if "groupBy" not in steps:
        sent = {field["name"]: field["values"] for field in answers[key][0]["fields"]}
        assert sorted(map(repr, zip(*(field.values for field in fields)))) == sorted(
            map(repr, zip(*(sent[name] for name in columns)))
        )
    for order in steps.get("sortBy", {}).get("sort", []):
        values = [value for value in by_name[order["field"]].values if value is not None]
        assert values == sorted(values, reverse=True)


@each_panel("stat", "timeseries", "bargauge")
def test_each_series_has_a_name_of_its_own_its_unit_and_the_servers_values(key, answers, shown):
    names = [value.name for _time, value in shown[key]]

    assert names and len(set(names)) == len(names) and not any(re.search(r"\$[a-z]|^Value$", name) for name in names)
    assert {value.unit for _time, value in shown[key]} == {PANELS[key]["fieldConfig"]["defaults"]["unit"]}
    assert [value.values for _time, value in shown[key]] == [frame["fields"][1]["values"] for frame in answers[key]]


@each_panel("barchart")
def test_bars_are_named_after_instance_types_and_ordered_by_number(key, shown):
    [[threads, *series]] = shown[key]

    assert threads.values == ["1", "2", "4", "8"]
    assert [(field.name, field.unit) for field in series] == [
        (name, PANELS[key]["fieldConfig"]["defaults"]["unit"]) for name in (SMALL, LARGE)
    ]
    assert series[0].values == ([15] * 4 if "Cost" in key[1] else [round(count * 1e9 / 15) for count in (1, 2, 4, 8)])


def test_figures_read_as_people_write_them(shown):
    assert last_shown(shown["host-detail", "History of $benchmark"])["median"] == "510 ns"
    heading, rows = table(shown["fleet-overview", "Worst hosts"])
    assert (rows[0][heading.index("Host")], rows[0][heading.index("Cost")]) == ("fallen", "510 ns")
    assert any(row[-1] == "1" and "hpet" in row for row in table(shown["fleet-overview", "Who is on which source"])[1])


def test_host_detail_shows_one_host_when_a_link_hands_it_all(grafana):
    board = grafana.open("host-detail", host=ALL, instance_type=LARGE)

    assert board.options["shown_host"][0] == "broken"
    assert len(board.rows("History of $benchmark")) == 3
