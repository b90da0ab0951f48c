"""Brings an InfluxDB to the state that publishing and Grafana need."""

from __future__ import annotations

from typing import Mapping, Sequence

from .api import Api
from .storage import storage_changes
from .users import first_admin, user_changes


def set_up(
    api: Api, *, retention_days: int | None, users: Sequence[Mapping[str, str]], wait_seconds: float, dry_run: bool
) -> list[str]:
    """Returns what was changed, or would be."""
    major = api.major_version(wait_seconds)
    admin = first_admin(api) if major == 1 else None
    if admin and dry_run:
        # Until there is an administrator, the server answers no other question.
        return [admin.description, f"create {api.server.bucket} and its users"]
    if admin:
        admin.make()
    changes = [*storage_changes(api, major, retention_days), *(user_changes(api, users) if major == 1 else ())]
    for change in () if dry_run else changes:
        change.make()
    return [change.description for change in (admin, *changes) if change]
