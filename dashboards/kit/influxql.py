"""InfluxQL for the Foundation SDK, which has no builder for it, and the conditions that queries share."""

from __future__ import annotations

from dataclasses import dataclass

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.dashboard import DataSourceRef

PROVISIONED_UID = "fleetclock"
DATA_SOURCE = DataSourceRef(type_val="influxdb", uid="${datasource}")
REFERENCE_CALL = "gettimeofday"
SLOWDOWN_RATIO = 1.15


def chosen(name: str, variable: str = "") -> str:
    """The condition that a tag or field has a value picked in a variable, by default that of the same name."""
    return f'"{name}" =~ /^${{{variable or name}:regex}}$/'


def flag(name: str, *, is_set: bool = True) -> str:
    """The condition on a boolean field. Without the brackets, 3.0 to 3.9 drop the conditions that come before it."""
    return f'"{name}" = ({str(is_set).lower()})'


def where(*conditions: str) -> str:
    return "WHERE " + " AND ".join((*conditions, "$timeFilter"))


HOSTS = " AND ".join(map(chosen, ("instance_type", "image", "host")))
BASIC = flag("basic")
# Leaves out the sources that a comparison only tried.
IN_USE = flag("in_use")
NOT_WEAK = "\"weak\" = ''"
CALL = f"{chosen('benchmark')} AND {BASIC}"


@dataclass
class Query(Dataquery, Builder[Dataquery]):
    text: str
    result_format: str = "time_series"
    alias: str = ""

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return {
            "refId": "A",
            "rawQuery": True,
            "query": " ".join(self.text.split()),
            "resultFormat": self.result_format,
            "alias": self.alias,
        }
