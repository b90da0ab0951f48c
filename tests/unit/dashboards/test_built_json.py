import json
import re

import pytest
import yaml

from dashboards import alerts, watch_alerts
from dashboards.build import JSON_DIR, built_files
from dashboards.kit import rules
from tests.support.grafana import ALERTS, DASHBOARDS, WATCH_ALERTS, queries_of
from tests.support.playbooks import ROOT

RULES = [*ALERTS.values(), *WATCH_ALERTS.values()]
QUERIES = [
    *((f"{name}: {title}", query) for name, board in DASHBOARDS.items() for title, query in queries_of(board)),
    *((rule["uid"], step["model"]["query"]) for rule in RULES for step in rule["data"] if "query" in step["model"]),
]
# From "InfluxQL feature support" in the InfluxDB 3 manual.
FUNCTIONS_OF_3X = {
    *("count", "distinct", "integral", "mean", "median", "mode", "spread", "stddev", "sum"),
    *("bottom", "first", "last", "max", "min", "percentile", "top"),
    *("abs", "ceil", "floor", "round", "pow", "sqrt", "ln", "cumulative_sum", "derivative", "difference", "elapsed"),
    *("moving_average", "now", "time", "fill"),
}
each_dashboard = pytest.mark.parametrize("board", DASHBOARDS.values(), ids=DASHBOARDS)


def test_the_committed_json_is_current():
    built = built_files()

    assert {path: path.read_text(encoding="utf-8") for path in built} == built, "Run `make dashboards`."
    assert set(JSON_DIR.iterdir()) <= set(built)


def test_queries_avoid_what_3x_lacks():
    for name, query in QUERIES:
        assert {function.lower() for function in re.findall(r"(\w+)\(", query)} <= FUNCTIONS_OF_3X, name
        assert not re.search(r'\b(SLIMIT|SOFFSET|CARDINALITY|INTO)\b|SHOW (?!TAG VALUES)|FROM "\w+"\.', query), name
        assert query.count("$timeFilter") == 1, name
        # 3.0 to 3.9 would drop the conditions before it.
        assert not re.search(r"= *(true|false)", query), name


@each_dashboard
def test_every_panel_is_described_and_follows_the_data_source_variable(board):
    assert {"datasource", "host"} <= {each["name"] for each in board["templating"]["list"]}
    for panel in board["panels"]:
        assert panel["description"]
        assert panel["datasource"]["uid"] == "${datasource}"
        assert panel["type"] == "table" or panel["fieldConfig"]["defaults"]["unit"]


@each_dashboard
def test_panels_do_not_overlap(board):
    cells = [
        (x, y)
        for place in (panel["gridPos"] for panel in board["panels"])
        for x in range(place["x"], place["x"] + place["w"])
        for y in range(place["y"], place["y"] + place["h"])
    ]

    assert len(cells) == len(set(cells))


def test_links_lead_to_a_dashboard_and_one_of_its_variables():
    by_uid = {board["uid"]: board for board in DASHBOARDS.values()}
    links = re.findall(r"/d/([\w-]+)\?[^\"]*?&var-(\w+)=", json.dumps(DASHBOARDS))

    assert links
    for uid, variable in links:
        assert variable in {each["name"] for each in by_uid[uid]["templating"]["list"]}
    for rule in RULES:
        assert rule["panelId"] in {panel["id"] for panel in by_uid[rule["dashboardUid"]]["panels"]}


def test_every_alert_ends_with_its_first_step_and_has_no_link_by_default():
    [group] = yaml.safe_load((ROOT / "dashboards/prometheus/rules.yml").read_bytes())["groups"]

    for rule in RULES + group["rules"]:
        assert list(rule["annotations"]) == ["summary"]
        assert re.search(r"\. (Run|Check|Read|Open) [^.]+\.$", rule["annotations"]["summary"])


def test_with_a_repository_every_alert_links_to_its_entry_in_the_runbook(monkeypatch, tmp_path):
    (tmp_path / "galaxy.yml").write_text("repository: https://git.test/ops/fleetclock.git")
    monkeypatch.setattr(rules, "GALAXY_FILE", tmp_path / "galaxy.yml")
    groups = [alerts.for_grafana(), watch_alerts.for_grafana(), *watch_alerts.for_prometheus()["groups"]]
    headings = re.findall(r"(?m)^### (.*)", (ROOT / "docs/runbook.md").read_text())

    linked = {rule["annotations"]["runbook_url"] for group in groups for rule in group["rules"]}

    runbook = "https://git.test/ops/fleetclock/blob/main/docs/runbook.md"
    assert linked == {f"{runbook}#{heading.lower().replace(' ', '-')}" for heading in headings}
    assert len({rule["title"] for rule in RULES}) == len(RULES)


def test_annotations_use_no_title_which_grafana_has_deprecated():
    targets = [each["target"] for board in DASHBOARDS.values() for each in board["annotations"].get("list", [])]

    assert targets and all(
        "titleColumn" not in each and f'AS "{each["textColumn"]}"' in each["query"] for each in targets
    )
