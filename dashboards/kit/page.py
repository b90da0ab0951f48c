"""What every dashboard has: its filters, its links to the others, and rows of panels."""

from __future__ import annotations

from typing import Sequence

from grafana_foundation_sdk.builders.dashboard import AnnotationQuery, Dashboard, DashboardLink
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models.dashboard import DashboardLinkType, VariableModel

from .panels import Panel
from .variables import data_source, host_filters

_GRID_WIDTH = 24


def page(
    title: str,
    description: str,
    rows: Sequence[Sequence[Panel]],
    *,
    variables: Sequence[Builder[VariableModel]] = (),
    annotations: Sequence[AnnotationQuery] = (),
    days: int = 30,
) -> Dashboard:
    """A page on the runs that were published."""
    filters = [data_source(), *host_filters(), *variables]
    return board(title, description, rows, variables=filters, span=f"{days}d").annotations(list(annotations))


def board(
    title: str,
    description: str,
    rows: Sequence[Sequence[Panel]],
    *,
    variables: Sequence[Builder[VariableModel]],
    span: str,
    tag: str = "fleetclock",
) -> Dashboard:
    """The panels of a row share its width equally. Pages with one tag link to each other, and share variables."""
    others = DashboardLink("fleetclock").type(DashboardLinkType.DASHBOARDS).tags([tag])
    built = (
        Dashboard(title)
        .description(description)
        .tags([tag])
        .time(f"now-{span}", "now")
        .link(others.include_vars(True).keep_time(True))
        .variables(list(variables))
    )
    panels = [panel.span(_GRID_WIDTH // len(row)) for row in rows for panel in row]
    for number, panel in enumerate(panels, start=1):
        built.with_panel(panel.id(number))
    return built
