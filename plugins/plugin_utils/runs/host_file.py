"""One host's record of one run. host_file.schema.json describes it."""

from __future__ import annotations

import json
import math
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, Dict, Mapping

from ...module_utils.errors import FleetclockError

SCHEMA = 1
STATUSES = ("ok", "failed", "unreachable")
CHANGE_KINDS = ("tune", "revert")
# A 192-CPU host with every source compared writes about 1 MB.
MAX_BYTES = 32 * 1024 * 1024

HostFile = Dict[str, Any]

# Optional fields that readers compare, sort or group by.
_RUN_FIELDS = {"labels": dict, "kind": str, "profile": str}
_HOST_FIELDS = {
    "clocksource": dict,
    **dict.fromkeys(("error", "platform", "instance_type", "instance_id", "image", "cpu_model", "kernel"), str),
}
_MEASUREMENT_FIELDS = {
    "variant": dict,
    "weak": list,
    **dict.fromkeys(("clocksource", "harness", "workers", "path"), str),
}
_CHANGE_FIELDS = {
    "files": list,
    **dict.fromkeys(("before", "after", "persist", "outcome", "boot", "note", "recorded"), str),
}


class DamagedFile(FleetclockError):
    pass


def new_host_file(run: Mapping[str, Any], name: str, *, status: str = "ok", error: str | None = None) -> HostFile:
    return {
        "schema": SCHEMA,
        "run": dict(run),
        "host": {"name": name, "status": status, "error": error},
        "measurements": [],
        "skipped": [],
        "findings": [],
    }


def is_change(run: Mapping[str, Any] | None) -> bool:
    """Whether that run section is of a tune or a revert, which neither measures nor examines a host."""
    return run is not None and run.get("kind") in CHANGE_KINDS


def current_clocksource(record: HostFile) -> str | None:
    current: str | None = (record["host"].get("clocksource") or {}).get("current")
    return current


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def read_host_file(path: Path) -> HostFile:
    """Raises FleetclockError, naming the file, unless it holds all that readers rely on."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        record = json.loads(path.read_bytes())
        _check_version(path, record)
        _check_shape(record)
    except OSError as error:
        raise FleetclockError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, RecursionError) as error:
        raise DamagedFile(f"{path} is damaged: {error}. Restore it from a copy, or remove it.") from error
    return record  # type: ignore[no-any-return]


def _check_version(path: Path, record: Any) -> None:
    _require(isinstance(record, dict) and _is_integer(record.get("schema")), "it has no schema number")
    if record["schema"] > SCHEMA:
        raise FleetclockError(
            f"{path} has schema {record['schema']}, and this release reads up to schema {SCHEMA}. Upgrade fleetclock."
        )


def _check_shape(record: HostFile) -> None:
    run, host = record.get("run"), record.get("host")
    _require(_has_text(run, "id", "started"), "run.id or run.started is missing")
    _require(_has_text(host, "name", "status"), "host.name or host.status is missing")
    parse_time(record["run"]["started"])
    _require(record["host"]["status"] in STATUSES, f"host.status is none of {', '.join(STATUSES)}")
    _check_optional(record["run"], _RUN_FIELDS)
    _check_optional(record["host"], _HOST_FIELDS)
    _check_optional(record["host"].get("clocksource") or {}, {"current": str, "available": list})
    _check_optional(record, {"change": dict})
    change = record.get("change") or {}
    _check_optional(change, _CHANGE_FIELDS)
    if change.get("recorded"):
        parse_time(change["recorded"])
    for section in ("measurements", "skipped", "findings"):
        record[section] = record.get(section) or []
        _require(isinstance(record[section], list), f"{section} is not a list")
    _require(all(map(_is_measurement, record["measurements"])), "a measurement lacks its name, workers or median cost")
    _require(all(_has_text(row, "what", "reason") for row in record["skipped"]), "a skipped entry lacks its reason")
    _require(
        all(_has_text(row, "id", "severity", "message") for row in record["findings"]),
        "a finding lacks its id, severity or message",
    )


def _is_measurement(row: Any) -> bool:
    if not _has_text(row, "benchmark", "language") or not isinstance(row.get("ns_per_call"), dict):
        return False
    _check_optional(row, _MEASUREMENT_FIELDS)
    costs = row["ns_per_call"]
    return (
        _is_integer(row.get("threads"))
        and _is_number(costs.get("median"))
        and all(_is_number(costs[name]) for name in ("min", "p99", "ci_low", "ci_high") if costs.get(name) is not None)
        and (row.get("calls_per_second") is None or _is_number(row["calls_per_second"]))
    )


def _check_optional(section: dict[str, Any], types: Mapping[str, type]) -> None:
    for name, expected in types.items():
        value = section.get(name)
        if value is not None and not isinstance(value, expected):
            raise ValueError(f"{name} holds {type(value).__name__}, where {expected.__name__} belongs")


def _is_number(value: Any) -> bool:
    return _is_integer(value) or (isinstance(value, float) and math.isfinite(value))


def _is_integer(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and abs(value) < 2**63


def _has_text(section: Any, *names: str) -> bool:
    return isinstance(section, dict) and all(isinstance(section.get(name), str) for name in names)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
