"""Marks on a history where something other than the figures changed."""

from __future__ import annotations

from dataclasses import dataclass

from grafana_foundation_sdk.builders.dashboard import AnnotationQuery
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models.dashboard import AnnotationTarget

from .influxql import BASIC, DATA_SOURCE, Query, chosen, flag, where

# Narrowing by image would hide the run before a change of image, and with it the change.
_HOSTS = f"{chosen('instance_type')} AND {chosen('host')}"


@dataclass
class _Target(AnnotationTarget, Builder[AnnotationTarget]):
    """The SDK's own target can only describe Grafana's built-in annotations."""

    query: str

    def build(self) -> AnnotationTarget:
        return self

    def to_json(self) -> dict[str, object]:
        columns = {"textColumn": "text", "tagsColumn": "tags"}
        return {**Query(self.query).to_json(), "fromAnnotations": True, "queryType": "tags", **columns}


def changes(hosts: str = _HOSTS) -> list[AnnotationQuery]:
    return [
        _annotation("Kernel changed", "blue", _change("kernel", "kernel_crc", hosts)),
        _annotation("Image changed", "purple", _change("image", "image_crc", hosts)),
        _annotation("Clocksource changed", "red", _change("clocksource_current", "clocksource_crc", hosts)),
        rollouts(hosts),
    ]


def rollouts(hosts: str = _HOSTS) -> AnnotationQuery:
    """One mark for each ten minutes of a tune or a revert: what it did, and one of the hosts."""
    query = f"""SELECT last("summary") AS "text", "name" AS "tags" FROM "timer_change"
        {where(hosts, flag("altered"))} GROUP BY time(10m), "run_kind" fill(none)"""
    return _annotation("Tuned or reverted", "orange", query)


def new_images() -> AnnotationQuery:
    """Where hosts are replaced, none of them ever changes its image."""
    query = f"""SELECT first("run_id") AS "tags", "image" AS "text" FROM "timer_call"
        {where(_HOSTS, BASIC)} GROUP BY "image" """
    return _annotation("Image first seen", "green", query)


def _change(field: str, checksum: str, hosts: str) -> str:
    """One mark for a run, however many hosts changed in it: the new value, and one of those hosts."""
    return f"""SELECT last("value") AS "text", "name" AS "tags" FROM (
            SELECT difference(last("{checksum}")) AS "step", last("{field}") AS "value", last("name") AS "name"
            FROM "timer_host" WHERE {hosts} AND "ok" = 1 GROUP BY time(10m), "host" fill(none)
        ) {where('"step" != 0')} GROUP BY time(10m) fill(none)"""


def _annotation(name: str, color: str, query: str) -> AnnotationQuery:
    return AnnotationQuery().name(name).datasource(DATA_SOURCE).icon_color(color).enable(True).target(_Target(query))
