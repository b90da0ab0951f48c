"""What every dashboard has: its filters, its links to the others, and rows of panels."""

from __future__ import annotations

from typing import Sequence

from grafana_foundation_sdk.builders.dashboard import AnnotationQuery, Dashboard, DashboardLink
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models.dashboard import DashboardLinkType, VariableModel

from .panels import Panel
from .variables import data_source, host_filters

_TAG = "fleetclock"
_GRID_WIDTH = 24


def page(
    title: str,
    description: str,
    rows: Sequence[Sequence[Panel]],
    *,
    variables: Sequence[Builder[VariableModel]] = (),
    annotations: Sequence[AnnotationQuery] = (),
    days: int = 30,
    one_host: bool = False,
) -> Dashboard:
    """The panels of a row share its width equally."""
    others = DashboardLink("fleetclock").type(DashboardLinkType.DASHBOARDS).tags([_TAG])
    board = (
        Dashboard(title)
        .description(description)
        .tags([_TAG])
        .time(f"now-{days}d", "now")
        .link(others.include_vars(True).keep_time(True))
        .variables([data_source(), *host_filters(one_host=one_host), *variables])
        .annotations(list(annotations))
    )
    panels = [panel.span(_GRID_WIDTH // len(row)) for row in rows for panel in row]
    for number, panel in enumerate(panels, start=1):
        board.with_panel(panel.id(number))
    return board
