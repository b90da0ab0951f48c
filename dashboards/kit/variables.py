"""The drop-downs at the top of a dashboard. Each is named after the tag that it narrows."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import CustomVariable, DatasourceVariable, QueryVariable
from grafana_foundation_sdk.models.dashboard import VariableOption, VariableRefresh, VariableSort

from . import promql
from .influxql import DATA_SOURCE, HOSTS, PROVISIONED_UID, REFERENCE_CALL, chosen, where


def data_source() -> DatasourceVariable:
    current = VariableOption(text=PROVISIONED_UID, value=PROVISIONED_UID)
    return DatasourceVariable("datasource").label("Data source").type("influxdb").current(current)


def host_filters() -> list[QueryVariable]:
    return [
        several(_listing("instance_type", "Instance type", _host_values("instance_type"))),
        several(_listing("image", "Image", _host_values("image", chosen("instance_type")))),
        several(_listing("host", "Host", _host_values("name", chosen("instance_type"), chosen("image")))),
    ]


def one_host() -> QueryVariable:
    """The first of the hosts picked, until another is chosen. Links between pages carry `host`, which may be all."""
    return _listing("shown_host", "Shown", _host_values("name", HOSTS))


def watch_tag(name: str, label: str, *conditions: str) -> QueryVariable:
    query = f'SHOW TAG VALUES FROM "timer_watch" WITH KEY = "{name}" {where(*conditions)}'
    return several(_listing(name, label, query))


def prometheus_label(name: str, label: str, metric: str) -> QueryVariable:
    return several(_listing(name, label, f"label_values({metric}, {name})").datasource(promql.DATA_SOURCE))


def call_tag(name: str, label: str, *conditions: str) -> QueryVariable:
    # Without a time range, 3.x would list only the last day's values.
    return _listing(name, label, f'SHOW TAG VALUES FROM "timer_call" WITH KEY = "{name}" {where(*conditions)}')


def benchmark(*conditions: str, default: str = REFERENCE_CALL) -> QueryVariable:
    variable = call_tag("benchmark", "Call", "\"benchmark\" != 'empty_loop'", *conditions)
    return variable.current(VariableOption(text=default, value=default))


def choice(name: str, label: str, values: list[str], default: str) -> CustomVariable:
    options = [VariableOption(selected=value == default, text=value, value=value) for value in values]
    current = VariableOption(text=default, value=default)
    return CustomVariable(name).label(label).values(",".join(values)).options(options).current(current)


def several(variable: QueryVariable) -> QueryVariable:
    # Without a value of its own, "All" would put a thousand host names into every query.
    return variable.multi(True).include_all(True).all_value(".*").current(VariableOption(text="All", value="$__all"))


def _host_values(field: str, *conditions: str) -> str:
    return f'SELECT DISTINCT("{field}") FROM "timer_host" {where(*conditions)}'


def _listing(name: str, label: str, query: str) -> QueryVariable:
    return (
        QueryVariable(name)
        .label(label)
        .datasource(DATA_SOURCE)
        .query(query)
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_CASE_INSENSITIVE_ASC)
    )
