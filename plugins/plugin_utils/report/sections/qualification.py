"""The verdict on each instance type, for a `qualify` run."""

from __future__ import annotations

from collections import defaultdict

from ...qualifying.outcome import TypeVerdict, read_outcome
from ...text.formats import ABSENT, counted, nanoseconds
from ...text.printing import table, wrapped
from ..fleet import Context, FleetView


def section(fleet: FleetView) -> Context | None:
    outcome = read_outcome(fleet.folder.path)
    return {**outcome, "setting": setting} if outcome else None


def setting(entry: TypeVerdict) -> str:
    if not entry["bake"]:
        return ABSENT
    if entry["auto_agrees"]:
        return f"clocksource_name={entry['bake']} (or auto)"
    return f"clocksource_name={entry['bake']}"


def terminal_lines(fleet: FleetView) -> list[str]:
    types = _types(fleet)
    if not types:
        return []
    rows = [_row(one) for one in types]
    header, *body = table(list(rows[0]), [list(row.values()) for row in rows])
    lines = ["", header]
    for line, one in zip(body, types):
        lines += [line, *wrapped(" ".join(one["reasons"][:4]), "  ")]
    return lines


def _row(one: TypeVerdict) -> dict[str, str]:
    """The cells of a row, by their headings."""
    row = {"TYPE": one["instance_type"], "VERDICT": one["verdict"]}
    if "image" in one:
        row = {"IMAGE": one["image"], **row, "BOOTED": ", ".join(one.get("booted", ())) or ABSENT}
    costs = {"COST": nanoseconds(one["cost_ns"]), "INCUMBENT": nanoseconds(one["incumbent_cost_ns"])}
    return {**row, **costs, "BAKE": setting(one)}


def sentence(fleet: FleetView) -> str | None:
    types = _candidates(fleet)
    passed = sum(one["verdict"] == "pass" for one in types)
    return f"{passed} of {counted(len(types), 'instance type')} qualified." if types else None


def level(fleet: FleetView) -> str:
    verdicts = {one["verdict"] for one in _types(fleet)}
    if verdicts & {"fail", "untested"}:
        return "failed"
    return "warning" if "inconclusive" in verdicts else "ok"


def next_step(fleet: FleetView) -> str:
    """What to do with each instance type. The hosts themselves are thrown away."""
    steps: dict[str, list[str]] = defaultdict(list)
    for one in _candidates(fleet):
        if "image" in one:
            known, otherwise = {"pass": "The image is fit for", "fail": "Do not use the image on"}, "Launch again for"
        else:
            known, otherwise = {"pass": f"Bake {setting(one)} for", "fail": "Do not adopt"}, "Run qualify again for"
        steps[known.get(one["verdict"], otherwise)].append(one["instance_type"])
    return " ".join(f"{step} {', '.join(names)}." for step, names in steps.items())


def _candidates(fleet: FleetView) -> list[TypeVerdict]:
    return [one for one in _types(fleet) if not one.get("in_service")]


def _types(fleet: FleetView) -> list[TypeVerdict]:
    outcome = read_outcome(fleet.folder.path)
    return outcome["types"] if outcome else []
