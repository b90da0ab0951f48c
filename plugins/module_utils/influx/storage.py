"""A place for the results on each version of InfluxDB.

Shortening a retention deletes data, so one that exists changes only when the operator has named a number of days.
"""

from __future__ import annotations

import re
from functools import partial
from typing import Callable, Iterator, NamedTuple

from ..errors import FleetclockError
from .api import Api, Refused

DEFAULT_RETENTION_DAYS = 730
MAX_RETENTION_DAYS = 36500
_DAY = 86400
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}


class SetUpStep(NamedTuple):
    description: str
    make: Callable[[], object]


def storage_changes(api: Api, major: int, retention_days: int | None) -> Iterator[SetUpStep]:
    if retention_days is not None and not 0 <= retention_days <= MAX_RETENTION_DAYS:
        raise FleetclockError(f"timer_monitoring_retention_days must be from 0 (for ever) to {MAX_RETENTION_DAYS}.")
    return {1: _database_1x, 2: _bucket_2x, 3: _database_3x}[major](api, retention_days)


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(text: str) -> str:
    return _quoted(text, "'")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n") + mark


def _database_1x(api: Api, days: int | None) -> Iterator[SetUpStep]:
    name = identifier(api.server.bucket)
    if api.server.bucket not in {row["name"] for row in api.influxql("SHOW DATABASES")}:
        yield SetUpStep(
            _creating(api, days), partial(api.influxql, f"CREATE DATABASE {name} WITH {_duration_1x(days)}")
        )
    elif days is not None:
        for policy in api.influxql(f"SHOW RETENTION POLICIES ON {name}"):
            if policy["default"] and _seconds(policy["duration"]) != days * _DAY:
                statement = f"ALTER RETENTION POLICY {identifier(policy['name'])} ON {name} {_duration_1x(days)}"
                yield SetUpStep(_keeping(days), partial(api.influxql, statement))


def _duration_1x(days: int | None) -> str:
    days = _or_default(days)
    # Runs are sparse, so the usual shard a week would hold a single run.
    return f"DURATION {f'{days}d' if days else 'INF'} SHARD DURATION {min(days or 28, 28)}d"


def _seconds(duration: str) -> int:
    return sum(int(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(r"(\d+)([hms])", duration))


def _bucket_2x(api: Api, days: int | None) -> Iterator[SetUpStep]:
    server = api.server
    if not (server.org and server.token):
        raise FleetclockError("InfluxDB 2.x needs timer_results_influxdb_org and timer_monitoring_admin_token.")
    [org] = api.call("GET", "/api/v2/orgs", org=server.org)["orgs"]
    rules = [{"type": "expire", "everySeconds": _or_default(days) * _DAY}]
    try:
        buckets = api.call("GET", "/api/v2/buckets", orgID=org["id"], name=server.bucket)["buckets"]
    except Refused as refusal:
        if refusal.status != 404:
            raise
        buckets = []
    if not buckets:
        bucket = {"orgID": org["id"], "name": server.bucket, "retentionRules": rules}
        yield SetUpStep(_creating(api, days), partial(api.call, "POST", "/api/v2/buckets", bucket))
    elif days is not None and sum(rule["everySeconds"] for rule in buckets[0]["retentionRules"]) != days * _DAY:
        path = f"/api/v2/buckets/{buckets[0]['id']}"
        yield SetUpStep(_keeping(days), partial(api.call, "PATCH", path, {"retentionRules": rules}))


def _database_3x(api: Api, days: int | None) -> Iterator[SetUpStep]:
    """Core fixes a database's retention when it is made."""
    path = "/api/v3/configure/database"
    if api.server.bucket not in {name for row in api.call("GET", path, format="json") for name in row.values()}:
        period = {"retention_period": f"{_or_default(days)}d"} if days != 0 else {}
        yield SetUpStep(_creating(api, days), partial(api.call, "POST", path, {"db": api.server.bucket, **period}))


def _or_default(days: int | None) -> int:
    return DEFAULT_RETENTION_DAYS if days is None else days


def _creating(api: Api, days: int | None) -> str:
    return f"create {api.server.bucket}, and {_keeping(_or_default(days))}"


def _keeping(days: int) -> str:
    return f"keep results for {days} days" if days else "keep results for ever"
