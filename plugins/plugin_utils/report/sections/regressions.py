"""The outcome of the regression check, with history charts. All of it comes from regressions.json."""

from __future__ import annotations

from ....module_utils.errors import FleetclockError
from ...regressions.summary import causes_of, headline
from ...regressions.verdicts import FILE_NAME, Chart, read_verdicts
from ..charts import as_svg, date_labels, new_chart
from ..fleet import Context, FleetView

MAX_ROWS = 100
_LEVELS = {"fail": "critical", "inconclusive": "warning", "pass": "ok"}


def section(fleet: FleetView) -> Context | None:
    try:
        # Reading them checks every host file. Where the fleet has none, a second try gives the reason.
        verdicts = fleet.verdicts or read_verdicts(fleet.folder.path)
        if verdicts is None:
            return None
        return {
            "verdicts": verdicts,
            "causes": causes_of(verdicts["regressions"]),
            "headline": headline(verdicts),
            "level": _LEVELS.get(verdicts["verdict"], "warning"),
            "charts": [(chart, _history_chart(chart)) for chart in verdicts.get("charts", ())],
            "most": MAX_ROWS,
        }
    except FleetclockError as error:
        return {"problem": str(error)}
    except (LookupError, TypeError, ValueError):
        return {"problem": f"{FILE_NAME} is damaged. The regressions playbook writes it again."}


def _history_chart(history: Chart) -> str:
    runs = [point["run"] for point in history["points"]]
    first_bad = history["first_bad_run"]
    split = len(runs)
    if first_bad:
        # It may be older than any run that is charted.
        split = runs.index(first_bad) if first_bad in runs else 0
    points = [{"value": (place, point["ns"]), "label": point["run"]} for place, point in enumerate(history["points"])]
    chart = new_chart(
        height=260,
        y_title="ns per call",
        range=(0, max(point["ns"] for point in history["points"]) * 1.15),
        x_labels=date_labels([point["started"] for point in history["points"]]),
        truncate_label=-1,
        margin_right=36,
        margin_bottom=20,
        legend_at_bottom_columns=3,
    )
    chart.add("Runs", points[:split])
    later_title = "Since the change" if first_bad else None
    chart.add(later_title, points[split:])
    level = [(0, history["before_ns"]), (len(runs) - 1, history["before_ns"])]
    chart.add("Level before", level, show_dots=False, stroke_style={"width": 1, "dasharray": "4 4"})
    return as_svg(chart)
