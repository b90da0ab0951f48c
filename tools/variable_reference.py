"""The manual's list of variables, from the roles' argument specs: their variables, and their entry points."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

ROOT = Path(__file__).resolve().parents[1]
_HEADER = """# Variables

Set them in the inventory, or with `-e`. Every run [checks them](settings.md) first.
`make generated` builds this page from each role's `meta/argument_specs.yml`.

Each playbook runs one entry point of a role. To use it in a play of your own, name it in `tasks_from`, with
`import_role` or `include_role`. `ansible-doc -t role fleetclock.timers.ROLE` has an example of each.
"""


class EntryPoint(NamedTuple):
    role: str
    name: str

    @property
    def title(self) -> str:
        return f"{self.role}: {self.name}"


def entry_point_of(playbook: Path) -> EntryPoint:
    [play] = yaml.safe_load(playbook.read_text())
    [task] = play["tasks"]
    named = task["ansible.builtin.import_role"]
    return EntryPoint(named["name"].rpartition(".")[2], named.get("tasks_from", "main"))


def render() -> str:
    return "\n".join([_HEADER, _playbooks(), *map(_role, sorted(ROOT.glob("roles/*/meta/argument_specs.yml")))])


def _playbooks() -> str:
    lines = ["| Playbook | Role and entry point |", "|---|---|"]
    for playbook in sorted(ROOT.glob("playbooks/*.yml")):
        entry = entry_point_of(playbook)
        lines.append(f"| {playbook.stem} | [{entry.title}](#{entry.role}-{entry.name}) |")
    return "\n".join(lines) + "\n"


def _role(path: Path) -> str:
    role = path.parents[1].name
    entry_points = yaml.safe_load(path.read_text())["argument_specs"]
    options: dict[str, Any] = {}
    for entry_point in entry_points.values():
        options = {**options, **entry_point.get("options", {}), **options}
    lines = [
        f"## {role}\n",
        f"{entry_points['main']['short_description']}.\n",
        "| Variable | Default | Meaning |",
        "|---|---|---|",
        *(f"| `{name}` | {_default(spec)} | {_meaning(spec)} |" for name, spec in options.items()),
        *(_entry_point(EntryPoint(role, name), spec) for name, spec in entry_points.items()),
    ]
    return "\n".join(lines) + "\n"


def _entry_point(entry: EntryPoint, spec: dict[str, Any]) -> str:
    text = f"\n### {entry.title}\n\n{spec['short_description']}. {_description(spec)}"
    # The others' examples differ from this one in little but `tasks_from`.
    if entry.name == "main":
        text += f"\n\n```yaml\n{spec['examples']}```"
    return text


def _default(spec: dict[str, Any]) -> str:
    value = spec.get("default")
    if value in (None, ""):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _description(spec: dict[str, Any]) -> str:
    description = spec["description"]
    text = description if isinstance(description, str) else " ".join(description)
    return re.sub(r"\b[CVOM]\(([^)]*)\)", r"`\1`", text)


def _meaning(spec: dict[str, Any]) -> str:
    text = _description(spec).replace("|", r"\|")
    choices = ", ".join(f"`{choice}`" for choice in spec.get("choices", ()))
    return f"{text} One of {choices}." if choices else text
