"""regressions.json. The report reads it too, so nothing here needs the statistics libraries."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Dict

from ...module_utils.errors import FleetclockError

SCHEMA = 1
FILE_NAME = "regressions.json"
JUNIT_NAME = "regressions.xml"
KINDS = ("history", "peers", "group", "baseline", "clocksource", "syscall", "scaling")
# 10,000 hosts that have each regressed in three ways write about 25 MB.
MAX_BYTES = 256 * 1024 * 1024

Entry = Dict[str, Any]


def read_verdicts(run_path: Path) -> dict[str, Any] | None:
    """None for a run that has not been checked. Otherwise the verdict and the three lists of entries are there."""
    path = run_path / FILE_NAME
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return _completed(path, json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FleetclockError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, RecursionError) as error:
        raise FleetclockError(f"{path} is damaged: {error}. The regressions playbook writes it again.") from error


def _completed(path: Path, content: Any) -> dict[str, Any]:
    if not isinstance(content, dict):
        raise ValueError("it is not a map")
    schema = content.get("schema", SCHEMA)
    if isinstance(schema, int) and schema > SCHEMA:
        raise FleetclockError(
            f"{path} has schema {schema}, and this release reads up to schema {SCHEMA}. Upgrade fleetclock."
        )
    verdicts = {"acknowledged": [], "inconclusive": [], **content}
    for section in ("regressions", "acknowledged", "inconclusive"):
        if not isinstance(verdicts.get(section), list) or not all(map(_is_entry, verdicts[section])):
            raise ValueError(f"{section} is not a list of entries that each have a kind and a message")
    if not isinstance(verdicts.get("verdict"), str):
        verdicts["verdict"] = "fail" if verdicts["regressions"] else "pass"
    return verdicts


def _is_entry(entry: Any) -> bool:
    return isinstance(entry, dict) and all(
        isinstance(text, str) for text in (entry.get("kind"), entry.get("message"), entry.get("host") or "")
    )
