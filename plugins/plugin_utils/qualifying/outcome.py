"""qualification.json, which holds a `qualify` run's verdicts."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ...module_utils.errors import FleetclockError
from ..runs.files import write_atomically

NAME = "qualification.json"
SCHEMA = 1
_FIELDS = {"instance_type", "hosts", "verdict", "bake", "auto_agrees", "cost_ns", "incumbent_cost_ns", "reasons"}


def write_outcome(folder: Path, types: list[dict[str, Any]], incumbent: dict[str, str] | None) -> None:
    write_atomically(folder / NAME, json.dumps({"schema": SCHEMA, "incumbent": incumbent, "types": types}, indent=1))


def read_outcome(folder: Path) -> dict[str, Any] | None:
    path = folder / NAME
    try:
        outcome = json.loads(path.read_bytes())
        if outcome["schema"] != SCHEMA:
            raise FleetclockError(
                f"{path} has schema {outcome['schema']}, and this release reads {SCHEMA}. Upgrade it."
            )
        if not all(entry.keys() >= _FIELDS for entry in outcome["types"]):
            raise ValueError("a type lacks its verdict or figures")
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FleetclockError(f"{path} is damaged ({error}). Restore it from a copy, or remove it.") from error
    return {"incumbent": outcome.get("incumbent"), "types": outcome["types"]}
