"""Alert rules, as Grafana reads them from a file. The SDK's builders make the HTTP API's shape, which differs."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .influxql import PROVISIONED_UID, Query

Json = dict[str, Any]
GALAXY_FILE = Path(__file__).parents[2] / "galaxy.yml"
_EXPRESSION = "__expr__"


class Window(NamedTuple):
    """A query over the time from `seconds` ago until `until` seconds ago."""

    query: str
    seconds: int
    until: int = 0


def annotations_of(title: str, summary: str) -> dict[str, str]:
    """Returns an alert's text, with a link to its entry in the runbook if galaxy.yml names a repository."""
    repository = yaml.safe_load(GALAXY_FILE.read_bytes()).get("repository")
    if not repository:
        return {"summary": summary}
    anchor = title.lower().replace(" ", "-")
    return {"summary": summary, "runbook_url": f"{repository.removesuffix('.git')}/blob/main/docs/runbook.md#{anchor}"}


def group(name: str, interval: str, rules: list[Json]) -> Json:
    return {"orgId": 1, "name": name, "folder": "fleetclock", "interval": interval, "rules": rules}


def above(window: Window, limit: float = 0) -> list[Json]:
    """Steps that fire for each series whose last value, B, is over the limit."""
    threshold = {
        "type": "threshold",
        "expression": "B",
        "conditions": [{"evaluator": {"type": "gt", "params": [limit]}}],
    }
    return [*_last_of(window, "A", "B"), _step("C", _EXPRESSION, threshold)]


def holds(formula: str, **windows: Window) -> list[Json]:
    """Steps that fire where a formula of the windows' last values holds. Grafana pairs them by shared labels."""
    steps = [step for name, window in windows.items() for step in _last_of(window, f"{name}_series", name)]
    return [*steps, _step("C", _EXPRESSION, {"type": "math", "expression": formula})]


def rule(
    name: str, title: str, summary: str, steps: list[Json], *, page: str, wait: str = "0s", severity: str = "warning"
) -> Json:
    return {
        "uid": f"fleetclock-{name}",
        "title": title,
        "condition": "C",
        "data": steps,
        "dashboardUid": f"fleetclock-{page}",
        "panelId": 1,
        "for": wait,
        "noDataState": "OK",
        "execErrState": "Error",
        "annotations": annotations_of(title, summary),
        "labels": {"service": "fleetclock", "severity": severity},
    }


def _last_of(window: Window, series: str, value: str) -> list[Json]:
    return [
        _step(series, PROVISIONED_UID, Query(window.query).to_json(), window.seconds, window.until),
        _step(value, _EXPRESSION, {"type": "reduce", "expression": series, "reducer": "last"}),
    ]


def _step(name: str, source: str, model: Json, seconds: int = 0, until: int = 0) -> Json:
    reference = {"type": _EXPRESSION if source == _EXPRESSION else "influxdb", "uid": source}
    return {
        "refId": name,
        "datasourceUid": source,
        "relativeTimeRange": {"from": seconds, "to": until},
        "model": {**model, "refId": name, "datasource": reference},
    }
