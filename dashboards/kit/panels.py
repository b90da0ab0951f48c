"""The few kinds of panel that the dashboards use, set up for runs that are days apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Sequence, Tuple, TypeVar, Union

from grafana_foundation_sdk.builders import barchart, bargauge, common, dashboard, stat, table, timeseries
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models.dashboard import (
    DataTransformerConfig,
    DynamicConfigValue,
    FieldColorModeId,
    Threshold,
    ThresholdsMode,
)

from . import promql
from .influxql import DATA_SOURCE, SLOWDOWN_RATIO, Query
from .promql import PromQL

# Each colour holds from its value upwards.
Steps = Sequence[Tuple[float, str]]
# A read through the vDSO takes tens of nanoseconds, and a system call hundreds.
COST: Steps = ((100, "orange"), (400, "red"))
SLOWDOWN: Steps = ((1.05, "orange"), (SLOWDOWN_RATIO, "red"))
ANY: Steps = ((1, "red"),)

# The SDK's panel builders share their methods, but no base class.
Panel = Union[barchart.Panel, bargauge.Panel, stat.Panel, table.Panel, timeseries.Panel]
_Panel = TypeVar("_Panel", barchart.Panel, bargauge.Panel, stat.Panel, table.Panel, timeseries.Panel)


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    unit: str | None = None
    steps: Steps = ()
    link: dashboard.DashboardLink | None = None


def drill_down(page: str, variable: str, value: str = "__value.raw") -> dashboard.DashboardLink:
    query = f"${{datasource:queryparam}}&var-{variable}=${{{value}:percentencode}}&${{__url_time_range}}"
    return dashboard.DashboardLink(f"Open {page.replace('-', ' ')}").url(f"/d/fleetclock-{page}?{query}")


HOST = Column("host", "Host", link=drill_down("host-detail", "host"))
INSTANCE_TYPE = Column("instance_type", "Instance type", link=drill_down("instance-types", "instance_type"))
IMAGE = Column("image", "Image", link=drill_down("regression-review", "image"))
CLOCKSOURCE = Column("clocksource", "Clocksource")
PATH = Column("path", "Path")
WEAK = Column("weak", "Weak")
SEEN = Column("Time", "Seen", "dateTimeFromNow")


def cost(name: str = "ns", title: str = "Cost") -> Column:
    return Column(name, title, "ns", COST)


def transform(name: str, **settings: Any) -> DataTransformerConfig:
    return DataTransformerConfig(id_val=name, options=settings)


def count(title: str, description: str, query: str | PromQL, steps: Steps = ANY) -> stat.Panel:
    target = query.now(as_table=False) if isinstance(query, PromQL) else Query(query)
    return (
        _described(stat.Panel(), title, description, target, height=4)
        .unit("none")
        .no_value("0")
        .thresholds(_thresholds(steps))
        .graph_mode(options.BigValueGraphMode.NONE)
        .reduce_options(_newest())
    )


def listing(
    title: str,
    description: str,
    query: str | PromQL,
    columns: Sequence[Column],
    *,
    largest_first: Column | None = None,
    prepare: Sequence[DataTransformerConfig] = (),
) -> table.Panel:
    """A table of those columns, in that order. Grafana calls the time column `Time`."""
    names = [column.name for column in columns]
    target = query.now(as_table=True) if isinstance(query, PromQL) else Query(query, "table")
    panel = _described(table.Panel(), title, description, target).filterable(True).no_value("–")
    order = [transform("sortBy", sort=[{"field": largest_first.name, "desc": True}])] if largest_first else []
    panel.transformations(
        [
            *prepare,
            *order,
            transform("filterFieldsByName", include={"names": names}),
            transform("organize", indexByName={name: index for index, name in enumerate(names)}),
        ]
    )
    for column in columns:
        panel.override_by_name(column.name, _properties(column))
    return panel


def minutes(title: str, description: str, query: str | PromQL, alias: str, unit: str) -> timeseries.Panel:
    """For figures that come each minute, where a gap means that none came."""
    target = query.over_time(alias) if isinstance(query, PromQL) else Query(query, alias=alias)
    return _described(timeseries.Panel(), title, description, target).unit(unit).axis_soft_min(0).legend(_legend())


def history(title: str, description: str, query: str, alias: str, unit: str = "ns") -> timeseries.Panel:
    return (
        _described(timeseries.Panel(), title, description, Query(query, alias=alias))
        .unit(unit)
        .axis_soft_min(0)
        # A lone run must show, and runs a week apart must join up.
        .show_points(options.VisibilityMode.ALWAYS)
        .point_size(6)
        .span_nulls(True)
        .legend(_legend())
    )


def ranking(
    title: str, description: str, query: str, alias: str, unit: str = "ns", steps: Steps = COST
) -> bargauge.Panel:
    return (
        _described(bargauge.Panel(), title, description, Query(query, alias=alias))
        .unit(unit)
        .min(0)
        .thresholds(_thresholds(steps))
        .orientation(options.VizOrientation.HORIZONTAL)
        .display_mode(options.BarGaugeDisplayMode.BASIC)
        .reduce_options(_newest())
    )


def bars_by_number(title: str, description: str, query: str, *, x: str, series: str, unit: str) -> barchart.Panel:
    """The column `value` against a tag that holds a number. As text, 16 would come before 2."""
    steps = [
        transform("convertFieldType", conversions=[{"targetField": x, "destinationType": "number"}]),
        transform("sortBy", sort=[{"field": x}]),
        transform("convertFieldType", conversions=[{"targetField": x, "destinationType": "string"}]),
        # The matrix gives each of its columns the name that the data source gave the values. A copy has none.
        transform("calculateField", mode="reduceRow", reduce={"reducer": "last", "include": ["value"]}, alias="copy"),
        transform("groupingToMatrix", rowField=x, columnField=series, valueField="copy", emptyValue="null"),
    ]
    return (
        _described(barchart.Panel(), title, description, Query(query, "table"))
        .transformations(steps)
        .unit(unit)
        .min(0)
        .color_scheme(dashboard.FieldColor().mode(FieldColorModeId.PALETTE_CLASSIC))
        .legend(_legend())
    )


def _described(panel: _Panel, title: str, description: str, query: Builder[Dataquery], height: int = 9) -> _Panel:
    source = DATA_SOURCE if isinstance(query, Query) else promql.DATA_SOURCE
    return panel.title(title).description(description).datasource(source).with_target(query).height(height)


def _properties(column: Column) -> list[DynamicConfigValue]:
    properties: dict[str, object] = {"displayName": column.title}
    if column.unit:
        properties["unit"] = column.unit
    if column.steps:
        properties["thresholds"] = _thresholds(column.steps).build()
        properties["custom.cellOptions"] = {"type": "color-text"}
    if column.link:
        properties["links"] = [column.link.build()]
    return [DynamicConfigValue(name, value) for name, value in properties.items()]


def _thresholds(steps: Steps) -> dashboard.ThresholdsConfig:
    levels = [Threshold(None, "green"), *(Threshold(value, color) for value, color in steps)]
    return dashboard.ThresholdsConfig().mode(ThresholdsMode.ABSOLUTE).steps(levels)


def _newest() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def _legend() -> common.VizLegendOptions:
    return (
        common.VizLegendOptions()
        .show_legend(True)
        .display_mode(options.LegendDisplayMode.LIST)
        .placement(options.LegendPlacement.BOTTOM)
    )
