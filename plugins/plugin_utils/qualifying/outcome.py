"""A `qualify` run's verdicts: qualification.json, the same as JUnit, and whether they stop a pipeline."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypedDict
from xml.etree import ElementTree

from ...module_utils.errors import FleetclockError
from ..runs.files import write_atomically
from ..runs.shapes import shaped
from ..text.printing import printable

NAME, JUNIT_NAME = "qualification.json", "qualification.xml"
SCHEMA = 1


class _OfImage(TypedDict, total=False):
    """What a launch adds, which judges an image too."""

    image: str
    booted: list[str]
    # The row is an incumbent's, and no candidate's.
    in_service: bool


class TypeVerdict(_OfImage):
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


def failure(types: list[TypeVerdict], *, strict: bool) -> str:
    """The message with which the playbook fails. Empty if no verdict stops the pipeline."""
    stopped = [f"{entry['instance_type']}: {entry['reasons'][0]}" for entry in types if _stops(entry, strict)]
    return f"Not qualified. {' '.join(stopped)}" if stopped else ""


def _stops(entry: TypeVerdict, strict: bool) -> bool:
    return entry["verdict"] in ("fail", "untested") or (strict and entry["verdict"] == "inconclusive")


def _junit(run_id: str, types: list[TypeVerdict], strict: bool) -> str:
    """A test case for each row, which fails if and only if it stops the pipeline."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=printable(f"fleetclock {run_id}"))
    for entry in types:
        if entry["verdict"] == "incumbent":
            continue
        name = " on ".join(filter(None, (entry.get("image"), entry["instance_type"])))
        case = ElementTree.SubElement(suite, "testcase", classname="fleetclock.qualify", name=printable(name))
        reasons = [printable(reason) for reason in entry["reasons"]]
        if entry["verdict"] != "pass":
            ElementTree.SubElement(case, "failure" if _stops(entry, strict) else "skipped", message=reasons[0])
        ElementTree.SubElement(case, "system-out").text = "\n".join(reasons)
    for count, path in (("tests", "testcase"), ("failures", "*/failure"), ("skipped", "*/skipped")):
        suite.set(count, str(len(suite.findall(path))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def write_outcome(
    folder: Path, types: list[TypeVerdict], incumbent: dict[str, str] | None, *, strict: bool = False
) -> None:
    write_atomically(folder / JUNIT_NAME, _junit(folder.name, types, strict))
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
