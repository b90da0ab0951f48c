"""Brings an InfluxDB to the state that publishing and Grafana need.

Shortening a retention deletes data, so one that exists changes only when the operator has named a number of days.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any, Callable, Iterator, Mapping, NamedTuple, Sequence

from ..errors import FleetclockError
from .api import Api, Refused, Version, identifier, literal

DEFAULT_RETENTION_DAYS = 730
MAX_RETENTION_DAYS = 36500
_DAY = 86400
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}


def set_up(
    api: Api, *, retention_days: int | None, users: Sequence[Mapping[str, str]], wait_seconds: float, dry_run: bool
) -> list[str]:
    """Makes the database and its users. Returns what was changed, or would be."""
    version = api.version(wait_seconds)
    admin = first_admin(api) if version.major == 1 else None
    if admin and dry_run:
        # Until there is an administrator, the server answers no other question.
        return [admin.description, f"create {api.server.bucket} and its users"]
    if admin:
        admin.make()
    changes = list(storage_changes(api, version, retention_days))
    if version.major == 1:
        changes += user_changes(api, users)
    if not dry_run:
        for change in changes:
            change.make()
    return [change.description for change in (admin, *changes) if change]


class SetUpStep(NamedTuple):
    description: str
    make: Callable[[], object]


def storage_changes(api: Api, version: Version, retention_days: int | None) -> Iterator[SetUpStep]:
    if retention_days is not None and not 0 <= retention_days <= MAX_RETENTION_DAYS:
        raise FleetclockError(f"timer_monitoring_retention_days must be from 0 (for ever) to {MAX_RETENTION_DAYS}.")
    if version.major == 1:
        return _database_1x(api, retention_days)
    if version.major == 2:
        return _bucket_2x(api, retention_days)
    return _database_3x(api, retention_days, has_retention=version >= (3, 2))


def _database_1x(api: Api, days: int | None) -> Iterator[SetUpStep]:
    name = identifier(api.server.bucket)
    if api.server.bucket not in {row["name"] for row in api.influxql("SHOW DATABASES")}:
        yield _statement(api, _creating(api, days), f"CREATE DATABASE {name} WITH {_duration_1x(days)}")
    elif days is not None:
        for policy in api.influxql(f"SHOW RETENTION POLICIES ON {name}"):
            if policy["default"] and _seconds(policy["duration"]) != days * _DAY:
                statement = f"ALTER RETENTION POLICY {identifier(policy['name'])} ON {name} {_duration_1x(days)}"
                yield _statement(api, _keeping(days), statement)


def _duration_1x(days: int | None) -> str:
    days = _or_default(days)
    duration = f"{days}d" if days else "INF"
    return f"DURATION {duration} SHARD DURATION {_shard_days(days)}d"


def _shard_days(days: int) -> int:
    # Runs are sparse, so the usual shard a week would hold a single run. No shard may outlast the retention.
    return min(days or 28, 28)


def _seconds(duration: str) -> int:
    return sum(int(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(r"(\d+)([hms])", duration))


def _bucket_2x(api: Api, days: int | None) -> Iterator[SetUpStep]:
    server = api.server
    if not (server.org and server.token):
        raise FleetclockError("InfluxDB 2.x needs timer_results_influxdb_org and timer_monitoring_admin_token.")
    orgs = _find_2x(api, "orgs", org=server.org)
    if not orgs:
        raise FleetclockError(
            f"InfluxDB at {server.url} shows this token no organization named {server.org!r}. Correct "
            "timer_results_influxdb_org, or give timer_monitoring_admin_token the right to read it."
        )
    org, kept = orgs[0], _or_default(days)
    rules = [{"type": "expire", "everySeconds": kept * _DAY, "shardGroupDurationSeconds": _shard_days(kept) * _DAY}]
    buckets = _find_2x(api, "buckets", orgID=org["id"], name=server.bucket)
    if not buckets:
        bucket = {"orgID": org["id"], "name": server.bucket, "retentionRules": rules}
        yield SetUpStep(_creating(api, days), partial(api.call, "POST", "/api/v2/buckets", bucket))
    elif days is not None and sum(rule["everySeconds"] for rule in buckets[0]["retentionRules"]) != days * _DAY:
        path = f"/api/v2/buckets/{buckets[0]['id']}"
        yield SetUpStep(_keeping(days), partial(api.call, "PATCH", path, {"retentionRules": rules}))


def _find_2x(api: Api, kind: str, **query: str) -> list[dict[str, Any]]:
    """The orgs or buckets that match. 2.x answers 404 if there is none, and leaves out what the token may not read."""
    try:
        return list(api.call("GET", f"/api/v2/{kind}", **query)[kind])
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return []


def _database_3x(api: Api, days: int | None, *, has_retention: bool) -> Iterator[SetUpStep]:
    if not has_retention:
        # Such a server would take the period, and ignore it.
        if days:
            raise FleetclockError(
                "InfluxDB 3.0 and 3.1 keep all data for ever. Upgrade to 3.2, or unset timer_monitoring_retention_days."
            )
        days = 0
    path, kept = "/api/v3/configure/database", _or_default(days)
    database = {"db": api.server.bucket}
    if kept:
        database["retention_period"] = f"{kept}d"
    if api.server.bucket not in {name for row in api.call("GET", path, format="json") for name in row.values()}:
        yield SetUpStep(_creating(api, days), partial(api.call, "POST", path, database))
    elif has_retention and days is not None and _seconds_kept_3x(api) != days * _DAY:
        yield SetUpStep(_keeping(days), partial(api.call, "PUT", path, database))


def _seconds_kept_3x(api: Api) -> int:
    """The database's retention, where 0 is for ever."""
    statement = "SELECT database_name, retention_period_ns FROM system.databases"
    for row in api.call("GET", "/api/v3/query_sql", db="_internal", q=statement, format="json"):
        if row["database_name"] == api.server.bucket:
            return int(row.get("retention_period_ns") or 0) // 10**9
    return 0


def _or_default(days: int | None) -> int:
    return DEFAULT_RETENTION_DAYS if days is None else days


def _creating(api: Api, days: int | None) -> str:
    return f"create {api.server.bucket}, and {_keeping(_or_default(days))}"


def _keeping(days: int) -> str:
    return f"keep results for {days} days" if days else "keep results for ever"


def first_admin(api: Api) -> SetUpStep | None:
    """The step that creates the administrator, if the server requires a login and has no user yet."""
    try:
        api.influxql("SHOW DATABASES")
    except Refused as refusal:
        if "create admin user first" not in refusal.reason or not api.server.password:
            raise
        name, password = api.server.username, api.server.password
        statement = f"CREATE USER {identifier(name)} WITH PASSWORD {literal(password)} WITH ALL PRIVILEGES"
        return _statement(api, f"create the administrator {name}", statement)
    return None


def user_changes(api: Api, users: Sequence[Mapping[str, str]]) -> Iterator[SetUpStep]:
    """The steps that give a 1.x its users. Later versions use tokens, which only the server can make."""
    wanted = [user for user in users if user["name"] and user["password"]]
    names = [api.server.username, *(user["name"] for user in wanted)]
    if len(set(names)) < len(names):
        raise FleetclockError("The administrator, the writer and the reader need three different names. Rename one.")
    existing = {row["user"] for row in api.influxql("SHOW USERS")}
    for user in wanted:
        name, password, privilege = identifier(user["name"]), literal(user["password"]), user["privilege"].upper()
        held = None
        if user["name"] not in existing:
            yield _statement(api, f"create the user {user['name']}", f"CREATE USER {name} WITH PASSWORD {password}")
        else:
            grants = api.influxql(f"SHOW GRANTS FOR {name}")
            held = next((row["privilege"] for row in grants if row["database"] == api.server.bucket), None)
            if not _can_log_in(api, user):
                yield _statement(api, f"set the password of {user['name']}", f"SET PASSWORD FOR {name} = {password}")
        if held not in (privilege, "ALL PRIVILEGES"):
            # A grant replaces the earlier one, and the other right is not ours to take.
            granted = "ALL" if held in ("READ", "WRITE") else privilege
            statement = f"GRANT {granted} ON {identifier(api.server.bucket)} TO {name}"
            yield _statement(api, f"let {user['name']} {user['privilege'].replace('all', 'read and write')}", statement)


def _statement(api: Api, description: str, statement: str) -> SetUpStep:
    return SetUpStep(description, partial(api.influxql, statement))


def _can_log_in(api: Api, user: Mapping[str, str]) -> bool:
    try:
        Api(replace(api.server, username=user["name"], password=user["password"], token="")).influxql("SHOW DATABASES")
    except Refused as refusal:
        return refusal.status != 401
    return True
