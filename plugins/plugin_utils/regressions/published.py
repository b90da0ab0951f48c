"""Earlier runs, read back from InfluxDB into as much of their host files as a check needs."""

from __future__ import annotations

import json
import time
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import islice
from typing import Any, Callable, ContextManager, Iterable, Iterator, cast
from urllib.parse import urlencode

from ...module_utils.errors import FleetclockError
from ...module_utils.influx.api import literal, send
from ...module_utils.influx.server import Server
from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import HostFile, Run
from ...module_utils.records.measurement import Measurement
from ..runs.host_file import CHANGE_KINDS, new_host_file, parse_time
from ..runs.measurement import IDENTITY_FIELDS
from .samples import ArchivedRun

_MOST_RUNS, _HOSTS_A_QUERY = 1000, 100
_FACTS = ("kernel", "cpu_model", "instance_id", "libc", "governor", "microcode", "audit_rules")
# Each entry of these is a field, as in jvm_version.
_MAPS = ("jvm", "mitigations")
_GROUPING = ("instance_type", "image")
_NOT_A_VARIANT = ("host", *_GROUPING, "run_kind", "repeat", *IDENTITY_FIELDS)
_PREFIXES = "|".join((*_MAPS, "exact", "run"))
_HOST_FIELDS = "|".join((*_FACTS, *_GROUPING, "status", "clocksource_current", f"({_PREFIXES})_.*"))
_NO_CHANGE = " AND ".join(f"run_kind != {literal(kind)}" for kind in CHANGE_KINDS)
_Row = dict[str, Any]


class _TooManyFiles(FleetclockError):
    """3 Core reads at most 432 files for one query, and each run makes at least one."""


@dataclass(frozen=True)
class Published:
    server: Server
    # Bounds the time of one query.
    limit: Callable[[], ContextManager[None]] = nullcontext

    def runs_before(self, run: Run, but_not: Iterable[Run]) -> list[Run]:
        """The runs that started before this one, newest first, less those of `but_not`."""
        at_hand = {_milliseconds(one["started"]) for one in but_not if one}
        end = min(_milliseconds(run["started"]), int(time.time() * 1000))
        starts = (start for start in self._starts(0, end) if start not in at_hand)
        runs: list[Run] = []
        for start in islice(starts, _MOST_RUNS):
            where = f"{_at(start)} AND {_NO_CHANGE}"
            for row in self._query(f"SELECT last(run_id) AS id FROM timer_host WHERE {where} GROUP BY run_kind"):
                runs.append({"id": row["id"], "started": _text(start), "kind": row["run_kind"]})
        return runs

    def read(self, run: Run, name: str) -> ArchivedRun:
        return ArchivedRun().add(name, self._records(run))

    def _starts(self, first: int, end: int) -> Iterator[int]:
        """When the runs of that time started, newest first. A time that is too much for the server is halved."""
        where = f"{_between(first, end)} AND {_NO_CHANGE}"
        try:
            rows = self._query(f"SELECT DISTINCT(run_started_ms) FROM timer_host WHERE {where}")
        except _TooManyFiles:
            middle = (first + end) // 2
            if middle == first:
                raise
            yield from self._starts(middle, end)
            yield from self._starts(first, middle)
        else:
            yield from sorted({int(row["distinct"]) for row in rows}, reverse=True)

    def _records(self, run: Run) -> Iterator[HostFile]:
        where = f"{_at(_milliseconds(run['started']))} AND run_kind = {literal(run['kind'])}"
        rows = self._query(f'SELECT /^({_HOST_FIELDS})$/ FROM timer_host WHERE {where} GROUP BY "host"')
        # A run that was published under two sets of labels has each point twice.
        hosts = list({row["host"]: row for row in rows}.values())
        for start in range(0, len(hosts), _HOSTS_A_QUERY):
            some = hosts[start : start + _HOSTS_A_QUERY]
            either = " OR ".join(f'"host" = {literal(row["host"])}' for row in some)
            fields = "/^(median_ns|weak|path|exact_.*)$/"
            calls = defaultdict(list)
            # Without the brackets around `true`, 3.0 to 3.9 drop the conditions that come before it.
            statement = f"SELECT {fields} FROM timer_call WHERE {where} AND in_use = (true) AND ({either}) GROUP BY *"
            for row in self._query(statement):
                if row.get("median_ns"):
                    calls[row["host"]].append(_measurement(row))
            yield from (_record(run, row, calls[row["host"]]) for row in some)

    def _query(self, statement: str) -> list[_Row]:
        """Runs a query. Each row has its series' tags, and no empty values."""
        server = self.server
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        try:
            with self.limit():
                body = urlencode({"q": statement}).encode()
                reply = send(server, "POST", "/query", query={"db": server.bucket}, body=body, headers=headers)
        except FleetclockError as error:
            raise FleetclockError(f"{error} The runs that only it has are not in the history.") from None
        try:
            (result,) = json.loads(reply.body)["results"]
            series = result.get("series", [])
            if "error" in result or result.get("partial") or any(one.get("partial") for one in series):
                raise ValueError
            rows = (
                {**dict(zip(one["columns"], row)), **one.get("tags", {})} for one in series for row in one["values"]
            )
            return [{name: value for name, value in row.items() if value not in (None, "")} for row in rows]
        except (ValueError, LookupError, TypeError, AttributeError):
            reason = server.quote(reply.body)
            said = f"InfluxDB at {server.url} gave no history, and answered {reply.status}: {reason}."
            if b"--query-file-limit" in reply.body:
                raise _TooManyFiles(f"{said} Raise its --query-file-limit.") from None
            raise FleetclockError(
                f"{said} Give these credentials the right to read the bucket, and leave max-row-limit off."
            ) from None


def _record(run: Run, row: _Row, measurements: list[Measurement]) -> HostFile:
    section: Run = {**run, "profile": row.get("run_profile"), "tool_version": row.get("run_tool_version", "")}
    record = new_host_file(section, row.get("exact_name") or row["host"], status=row.get("status", "ok"))
    facts = {name: row.get(name) for name in _FACTS}
    facts |= {name: row.get(f"exact_{name}", row[name]) for name in _GROUPING if row.get(name, "unknown") != "unknown"}
    facts |= {name: _entries(row, f"{name}_") for name in _MAPS}
    facts["clocksource"] = {"current": row.get("clocksource_current")}
    record["host"].update(cast(HostFacts, facts))
    record["measurements"] = measurements
    return record


def _measurement(row: _Row) -> Measurement:
    row |= _entries(row, "exact_")
    others = (*_NOT_A_VARIANT, "time", "median_ns", "weak", "path")
    variant = {
        name.removeprefix("variant_"): value
        for name, value in row.items()
        if name not in others and not name.startswith(("label_", "exact_"))
    }
    measurement = {
        **{name: row[name] for name in (*IDENTITY_FIELDS, "path") if name in row},
        "threads": int(row.get("threads", 1)),
        "variant": variant,
        "ns_per_call": {"median": row["median_ns"]},
        "weak": row.get("weak", "").split(),
    }
    return cast(Measurement, measurement)


def _entries(row: _Row, prefix: str) -> _Row:
    return {name.removeprefix(prefix): value for name, value in row.items() if name.startswith(prefix)}


def _at(milliseconds: int) -> str:
    return _between(milliseconds, milliseconds + 1)


def _between(first: int, end: int) -> str:
    return f"time >= {first}ms AND time < {end}ms"


def _milliseconds(started: str) -> int:
    return int(parse_time(started).timestamp() * 1000)


def _text(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, timezone.utc).isoformat().replace("+00:00", "Z")
