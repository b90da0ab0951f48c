"""index.html: every run of a results folder, and the trends across them."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Iterator, Literal, NamedTuple, Sequence

from ..runs.host_file import CHANGE_KINDS
from ..text.formats import agreeing, counted
from .charts import as_svg, date_labels, new_chart
from .digests import COST_RATIO, Digest, Point
from .fleet import LEVELS, StillOpen
from .open_items import RETIRED_AFTER_DAYS, reported
from .page import render

MAX_RUNS, MAX_CHARTS, MAX_IMAGES = 120, 40, 5
_MARKED: tuple[Literal["kernel", "image", "clocksource"], ...] = ("kernel", "image", "clocksource")


def render_index(root: Path, digests: Sequence[Digest], open_items: Sequence[StillOpen]) -> str:
    """The text of index.html. `digests` are newest first."""
    found, left_out = trends(digests)
    return render(
        "index",
        runs=digests,
        banner=_banner(digests, open_items),
        open_items=open_items,
        retired_after_days=RETIRED_AFTER_DAYS,
        reported=reported(root, [one["id"] for one in digests]),
        trends=found,
        left_out=left_out,
    )


class Banner(NamedTuple):
    level: str
    headline: str
    newest: Digest
    # The number of runs of which nothing is known.
    unread: int


def _banner(digests: Sequence[Digest], open_items: Sequence[StillOpen]) -> Banner:
    """The verdict on all runs. It is the newest run's only if no run has left anything open."""
    newest = next((one for one in digests if one["kind"] not in CHANGE_KINDS), digests[0])
    unread = sum(not one["stamp"] for one in digests)
    troubled = len({name for item in open_items if item.level != "unjudged" for name in item.hosts})
    unjudged = len({name for item in open_items for name in item.hosts})
    level = min((item.level for item in open_items), key=LEVELS.index, default=newest["level"])
    headline = newest["sentence"]
    if troubled:
        headline = f"{counted(troubled, 'host')} {agreeing(troubled, 'needs', 'need')} attention."
    elif unjudged:
        headline = f"{counted(unjudged, 'host')} {agreeing(unjudged, 'is', 'are')} not judged."
    elif unread and level == "ok":
        level, headline = "unjudged", "Not every run has been read."
    return Banner(level, headline, newest, unread)


class TrendMark(NamedTuple):
    place: int
    run: Digest
    point: Point
    what: str
    before: str
    after: str


class Trend(NamedTuple):
    instance_type: str
    benchmark: str
    chart: str
    # Those of the last run, with the newest image first.
    latest: list[Point]
    # Newest first.
    marks: list[TrendMark]
    images_left_out: int


_History = list[tuple[Digest, list[Point]]]


def trends(digests: Sequence[Digest]) -> tuple[list[Trend], int]:
    """Each instance type's cost over the runs, the one that has risen most first, and how many are left out."""
    histories: dict[tuple[str, str], _History] = defaultdict(list)
    for digest in digests:
        of_type: dict[tuple[str, str], list[Point]] = defaultdict(list)
        for point in digest["points"]:
            of_type[point["instance_type"], point["benchmark"]].append(point)
        for kind, points in of_type.items():
            histories[kind].append((digest, points))
    shown = sorted(histories.items(), key=lambda item: -_rise(item[1]))[:MAX_CHARTS]
    return [_trend(*kind, history[:MAX_RUNS][::-1]) for kind, history in shown], len(histories) - len(shown)


def _rise(history: _History) -> float:
    """The dearest cost of the last run over the usual one. Within noise it is 1, so that steady types keep order."""
    usual = median(min(point["cost"] for point in points) for _run, points in history[:MAX_RUNS])
    rise = max(point["cost"] for point in history[0][1]) / usual if usual > 0 else 1
    return rise if rise > COST_RATIO else 1


def _trend(instance_type: str, benchmark: str, history: _History) -> Trend:
    by_age = list(dict.fromkeys(point["image"] for _run, points in history for point in points))
    latest = sorted(history[-1][1], key=lambda point: -by_age.index(point["image"]))
    earlier = (point for _run, points in reversed(history) for point in points)
    images = list(dict.fromkeys(point["image"] for point in (*latest, *earlier)))
    drawn = images[:MAX_IMAGES]
    marks = [mark for mark in _marks(history) if mark.point["image"] in drawn]
    highest = max(point["cost"] for _run, points in history for point in points if point["image"] in drawn)
    chart = new_chart(
        y_title="ns per call",
        range=(0, highest * 1.15 or 1),
        xrange=(-0.2, len(history) - 0.8),
        x_labels=date_labels([run["started"] for run, _points in history]),
        truncate_label=-1,
        margin_right=36,
    )
    for image in reversed(drawn):
        dots = []
        for place, (run, points) in enumerate(history):
            dots += [_dot(place, run, point) for point in points if point["image"] == image]
        chart.add(image or "no image named", dots)
    for size, what in enumerate(_MARKED, 3):
        # Rings of three sizes, so that changes in one run do not hide each other.
        rings = [_ring(mark, 2.5 * size) for mark in marks if mark.what == what]
        if rings:
            chart.add(f"{what} changed", rings, stroke=False)
    return Trend(instance_type, benchmark, as_svg(chart), latest, marks[::-1], len(images) - len(drawn))


def _marks(history: _History) -> Iterator[TrendMark]:
    """What changed on the way. An image is held against its last run, a new one against the largest before."""
    last: dict[str, Point] = {}
    usual = None
    for place, (run, points) in enumerate(history):
        for point in points:
            old = last.get(point["image"], usual)
            last[point["image"]] = point
            for what in _MARKED:
                if old and old[what] and point[what] and old[what] != point[what]:
                    yield TrendMark(place, run, point, what, old[what], point[what])
        usual = max(points, key=lambda point: point["hosts"])


def _dot(place: int, run: Digest, point: Point) -> dict[str, object]:
    hollow = {"node": {"style": "fill: var(--page); stroke-width: 1.5"}} if point["weak"] else {}
    return {"value": (place, point["cost"]), "label": run["id"], **hollow}


def _ring(mark: TrendMark, radius: float) -> dict[str, object]:
    return {
        "value": (mark.place, mark.point["cost"]),
        "node": {"r": radius, "style": "fill-opacity: 0; stroke-width: 2"},
    }
