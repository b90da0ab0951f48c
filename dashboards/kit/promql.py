"""PromQL, for the panels that can also be drawn from Prometheus."""

from __future__ import annotations

from typing import NamedTuple

from grafana_foundation_sdk.builders import prometheus
from grafana_foundation_sdk.models.dashboard import DataSourceRef
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATA_SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")


class PromQL(NamedTuple):
    text: str

    def now(self, *, as_table: bool) -> prometheus.Dataquery:
        return self._query().instant().format(PromQueryFormat.TABLE if as_table else PromQueryFormat.TIME_SERIES)

    def over_time(self, legend: str) -> prometheus.Dataquery:
        return self._query().range().legend_format(legend)

    def _query(self) -> prometheus.Dataquery:
        return prometheus.Dataquery().ref_id("A").expr(" ".join(self.text.split()))


def labelled(values: str, info: str, *labels: str) -> str:
    """Each host's value, with those labels of one of its info metrics."""
    # A store that got no marks of staleness has a host's old and new labels at once, and a join would fail.
    newest = f"(topk by (instance, job) (1, timestamp({info})) ^ 0)"
    return f"({values} * on (instance, job) group_left ({', '.join(labels)}) {newest})"
