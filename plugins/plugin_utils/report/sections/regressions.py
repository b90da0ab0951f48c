"""The outcome of the regression check, with history charts. All of it comes from regressions.json."""

from __future__ import annotations

from ...regressions.summary import causes_of, headline
from ...regressions.verdicts import FILE_NAME, Chart, Verdicts
from ..charts import as_svg, date_labels, new_chart
from ..fleet import Context, FleetView

MAX_ROWS = 100


def section(fleet: FleetView) -> Context | None:
    if fleet.verdicts_problem:
        return {"problem": fleet.verdicts_problem}
    verdicts = fleet.verdicts
    if verdicts is None:
        return None
    try:
        return {
            "verdicts": verdicts,
            "causes": causes_of(verdicts["regressions"]),
            "headline": headline(verdicts),
            "level": _level(verdicts),
            "suspects": [entry for entry in verdicts["inconclusive"] if entry["kind"] == "suspect"],
            "questions": [entry for entry in verdicts["inconclusive"] if entry["kind"] != "suspect"],
            "charts": [(chart, _history_chart(chart)) for chart in verdicts.get("charts", ())],
            "most": MAX_ROWS,
        }
    except (LookupError, TypeError, ValueError):
        return {"problem": f"{FILE_NAME} is damaged. The regressions playbook writes it again."}


def _level(verdicts: Verdicts) -> str:
    if verdicts["regressions"]:
        return "critical"
    is_clear = verdicts["verdict"] == "pass" and not (verdicts.get("noted") or verdicts.get("absent"))
    return "ok" if is_clear else "warning"


def _history_chart(history: Chart) -> str:
    runs = [point["run"] for point in history["points"]]
    first_bad = history["first_bad_run"]
    split = len(runs)
    if first_bad:
        # It may be older than any run that is charted.
        split = runs.index(first_bad) if first_bad in runs else 0
    points = [{"value": (place, point["ns"]), "label": point["run"]} for place, point in enumerate(history["points"])]
    chart = new_chart(
        y_title="ns per call",
        range=(0, max(point["ns"] for point in history["points"]) * 1.15),
        x_labels=date_labels([point["started"] for point in history["points"]]),
        truncate_label=-1,
        margin_right=36,
    )
    chart.add("Runs", points[:split])
    later_title = "Since the change" if first_bad else None
    chart.add(later_title, points[split:])
    level = [(0, history["before_ns"]), (len(runs) - 1, history["before_ns"])]
    chart.add("Level before", level, show_dots=False, stroke_style={"width": 1, "dasharray": "4 4"})
    return as_svg(chart)
