"""Charts as inline SVG, drawn by pygal in the page's colours."""

from __future__ import annotations

from datetime import timezone
from typing import Any, Mapping, Sequence

from markupsafe import Markup

from ..collection import require_library
from ..runs.host_file import parse_time

# Each stands out from both the light and the dark page.
COLOURS = ("#2f81f7", "#d9730d", "#23966a", "#9668e8", "#e5484d", "#0e9bb0", "#b08800", "#7d8590")
_DATES_SHOWN = 3
# A chart is drawn at a phone's width, since its labels shrink with it.
_WIDTH, _HEIGHT, _FONT_SIZE, _LEGEND_LINE = 360, 230, 13, 22


def line_chart(series: Mapping[str, Sequence[tuple[float, float]]], *, x_title: str, y_title: str) -> Markup:
    """Draws a line for each series of (x, y) points. The values of x are spaced evenly."""
    steps = sorted({x for points in series.values() for x, _y in points})
    heights = [0, *(y for points in series.values() for _x, y in points)]
    chart = new_chart(
        x_title=x_title,
        y_title=y_title,
        x_labels=[{"value": place, "label": f"{x:g}"} for place, x in enumerate(steps)],
        x_value_formatter=lambda place: f"{steps[round(place)]:g}",
        range=(min(heights), max(heights) * 1.1 or 1),
    )
    for name, points in series.items():
        chart.add(name, [(steps.index(x), y) for x, y in points])
    return as_svg(chart)


def new_chart(**options: Any) -> Any:
    """An empty XY chart in the report's style. `options` go to pygal."""
    pygal = require_library("pygal")
    style = require_library("pygal.style").Style(
        background="transparent",
        plot_background="transparent",
        foreground="var(--soft)",
        foreground_strong="var(--ink)",
        foreground_subtle="var(--line)",
        guide_stroke_color="var(--line)",
        major_guide_stroke_color="var(--line)",
        colors=COLOURS,
        font_family="system-ui, sans-serif",
        **{f"{part}_font_size": _FONT_SIZE for part in ("label", "major_label", "legend", "title")},
    )
    defaults = {
        "style": style,
        "width": _WIDTH,
        "margin": 8,
        "spacing": 6,
        "js": [],
        "disable_xml_declaration": True,
        "legend_at_bottom": True,
        "legend_at_bottom_columns": 1,
        "truncate_legend": 38,
        "max_scale": 6,
        "dots_size": 3,
        "stroke_style": {"width": 2},
        "value_formatter": lambda value: f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}",
    }
    return pygal.XY(**{**defaults, **options})


def date_labels(starts: Sequence[str]) -> list[dict[str, object]]:
    """A few dates for an axis on which runs are evenly spaced."""
    moments = [parse_time(start).astimezone(timezone.utc) for start in starts]
    pattern = "%Y-%m-%d" if len({moment.date() for moment in moments}) > 1 else "%H:%M:%S"
    places = {round(step * (len(moments) - 1) / (_DATES_SHOWN - 1)) for step in range(_DATES_SHOWN)}
    return [{"value": place, "label": moments[place].strftime(pattern)} for place in sorted(places)]


def as_svg(chart: Any) -> Markup:
    chart.config.height = _HEIGHT + _LEGEND_LINE * len(chart.raw_series)
    chart.add_xml_filter(_without_scripts)
    # The XML writer has escaped every label.
    return Markup(chart.render(is_unicode=True))


def _without_scripts(root: Any) -> Any:
    """Removes pygal's script, which repeats the labels, and its comments, which hold web addresses."""
    for parent in list(root.iter()):
        for child in list(parent):
            if not isinstance(child.tag, str) or child.tag in ("script", "desc"):
                parent.remove(child)
    for title in root.findall("title"):
        root.remove(title)
    return root
