"""The users of an InfluxDB 1.x. Later versions use tokens, which only the server can make."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Iterator, Mapping, Sequence

from ..errors import FleetclockError
from .api import Api, Refused
from .storage import SetUpStep, identifier, literal


def first_admin(api: Api) -> SetUpStep | None:
    """A server that requires a login and has no user yet accepts one statement: this one."""
    try:
        api.influxql("SHOW DATABASES")
    except Refused as refusal:
        if "create admin user first" not in refusal.reason or not api.server.password:
            raise
        name, password = api.server.username, api.server.password
        statement = f"CREATE USER {identifier(name)} WITH PASSWORD {literal(password)} WITH ALL PRIVILEGES"
        return SetUpStep(f"create the administrator {name}", partial(api.influxql, statement))
    return None


def user_changes(api: Api, users: Sequence[Mapping[str, str]]) -> Iterator[SetUpStep]:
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
