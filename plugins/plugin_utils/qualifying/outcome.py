"""qualification.json, which holds a `qualify` run's verdicts."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypedDict

from ...module_utils.errors import FleetclockError
from ..runs.files import write_atomically
from ..runs.shapes import shaped

NAME = "qualification.json"
SCHEMA = 1


class TypeVerdict(TypedDict):
    instance_type: str
    hosts: int
    verdict: str
    # The source to bake, and whether `auto` would pick it too.
    bake: str | None
    auto_agrees: bool
    cost_ns: float | None
    incumbent_cost_ns: float | None
    reasons: list[str]


class Qualification(TypedDict):
    # Its instance_type and run.
    incumbent: dict[str, str] | None
    types: list[TypeVerdict]


def write_outcome(folder: Path, types: list[TypeVerdict], incumbent: dict[str, str] | None) -> None:
    write_atomically(folder / NAME, json.dumps({"schema": SCHEMA, "incumbent": incumbent, "types": types}, indent=1))


def read_outcome(folder: Path) -> Qualification | None:
    path = folder / NAME
    try:
        outcome = json.loads(path.read_bytes())
        if outcome["schema"] != SCHEMA:
            raise FleetclockError(
                f"{path} has schema {outcome['schema']}, and this release reads {SCHEMA}. Upgrade it."
            )
        return shaped(Qualification, {"incumbent": outcome.get("incumbent"), "types": outcome["types"]})
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FleetclockError(f"{path} is damaged ({error}). Restore it from a copy, or remove it.") from error
