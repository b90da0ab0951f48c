"""Writes docs/variables.md from the roles' argument specs."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/variables.md"
_HEADER = """# Variables

Set them in the inventory, or with `-e`. Every run [checks them](settings.md) first.
`make docs` builds this page from each role's `meta/argument_specs.yml`.
"""


def render() -> str:
    return "\n".join([_HEADER, *map(_role, sorted(ROOT.glob("roles/*/meta/argument_specs.yml")))])


def _role(path: Path) -> str:
    entry_points = yaml.safe_load(path.read_text())["argument_specs"]
    options: dict[str, Any] = {}
    for entry_point in entry_points.values():
        options = {**options, **entry_point.get("options", {}), **options}
    lines = [
        f"## {path.parents[1].name}\n",
        f"{entry_points['main']['short_description']}.\n",
        "| Variable | Default | Meaning |",
        "|---|---|---|",
        *(f"| `{name}` | {_default(spec)} | {_meaning(spec)} |" for name, spec in options.items()),
    ]
    return "\n".join(lines) + "\n"


def _default(spec: dict[str, Any]) -> str:
    value = spec.get("default")
    if value in (None, ""):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _meaning(spec: dict[str, Any]) -> str:
    description = spec["description"]
    text = description if isinstance(description, str) else " ".join(description)
    text = re.sub(r"\b[CVOM]\(([^)]*)\)", r"`\1`", text).replace("|", r"\|")
    choices = ", ".join(f"`{choice}`" for choice in spec.get("choices", ()))
    return f"{text} One of {choices}." if choices else text


if __name__ == "__main__":
    PAGE.write_text(render())
