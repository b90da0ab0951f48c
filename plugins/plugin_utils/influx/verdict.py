"""The outcome of the regression check on one run, as read back from regressions.json."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.errors import FleetclockError

SCHEMA = 1
MAX_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Verdict:
    word: str | None = None
    regressions: list[dict[str, Any]] = field(default_factory=list)
    acknowledged: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def per_host(self) -> Counter[str | None]:
        return Counter(entry.get("host") for entry in self.regressions)


def read_verdict(path: Path) -> Verdict | None:
    """None for a run that has not been checked."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return _parse(path, json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FleetclockError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, RecursionError) as error:
        raise FleetclockError(f"{path} is damaged: {error}. The regressions playbook writes it again.") from error


def _parse(path: Path, content: Any) -> Verdict:
    if not isinstance(content, dict):
        raise ValueError("it is not a map")
    schema = content.get("schema", SCHEMA)
    if isinstance(schema, int) and schema > SCHEMA:
        raise FleetclockError(
            f"{path} has schema {schema}, and this release reads up to schema {SCHEMA}. Upgrade fleetclock."
        )
    regressions, acknowledged = content.get("regressions"), content.get("acknowledged") or []
    if not (_are_entries(regressions) and _are_entries(acknowledged)):
        raise ValueError("a regression lacks its kind or message")
    word = content.get("verdict")
    return Verdict(word if isinstance(word, str) else None, content["regressions"], acknowledged)


def _are_entries(entries: Any) -> bool:
    return isinstance(entries, list) and all(
        isinstance(entry, dict)
        and isinstance(entry.get("kind"), str)
        and isinstance(entry.get("message"), str)
        and isinstance(entry.get("host") or "", str)
        for entry in entries
    )
