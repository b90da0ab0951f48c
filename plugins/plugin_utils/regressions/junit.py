"""The verdicts as JUnit XML, which CI systems display: a test case for each group and each host."""

from __future__ import annotations

import re
from typing import Final, Iterable, Mapping
from xml.etree import ElementTree

from .verdicts import VerdictEntry, Verdicts

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SECTIONS: Final = ("regressions", "inconclusive", "acknowledged", "noted")


def junit_xml(
    verdicts: Verdicts, *, groups: Iterable[str], hosts: Iterable[str], findings: Mapping[str, str] | None = None
) -> str:
    """`findings` has what else is open on a host. That fails no gate, but the host's case does not pass either."""
    findings = findings or {}
    cases: dict[tuple[str, str], dict[str, list[VerdictEntry]]] = {("groups", group): {} for group in groups}
    cases.update({("hosts", host): {} for host in (*hosts, *findings) if host not in verdicts["absent"]})
    for section in _SECTIONS:
        for entry in verdicts[section]:
            cases.setdefault(_case_of(entry), {}).setdefault(section, []).append(entry)

    in_doubt = "failure" if verdicts["strict"] else "skipped"
    root = ElementTree.Element("testsuites")
    suite = _add(root, "testsuite", name=f"fleetclock {verdicts['run']['id']}")
    for (scope, name), entries in cases.items():
        case = _add(suite, "testcase", classname=f"fleetclock.{scope}", name=name)
        if "regressions" in entries:
            _outcome(case, "failure", entries["regressions"])
        elif "inconclusive" in entries:
            _outcome(case, in_doubt, entries["inconclusive"])
        elif "noted" in entries:
            _outcome(case, "skipped", entries["noted"])
        elif scope == "hosts" and name in findings:
            _add(case, "skipped", message=findings[name])
        lines = [f"{one['message']} Acknowledged: {one['reason']}" for one in entries.get("acknowledged", ())]
        lines += [f"{one['message']} {one['reason']}" for one in entries.get("noted", ())]
        if lines:
            _add(case, "system-out", "\n".join(lines))
    for name in verdicts["absent"]:
        case = _add(suite, "testcase", classname="fleetclock.hosts", name=name)
        _add(case, "skipped", message=f"{name} is unreachable, and was not judged.")
    if verdicts["unreadable"]:
        case = _add(suite, "testcase", classname="fleetclock.run", name="host files")
        _add(case, "error", "\n".join(verdicts["unreadable"]), message=verdicts["unreadable"][0])

    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib.update({name: str(len(suite.findall(path))) for name, path in counts.items()})
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _case_of(entry: VerdictEntry) -> tuple[str, str]:
    if entry["host"] is not None:
        return "hosts", entry["host"]
    return ("groups", entry["group"]) if entry.get("group") else ("run", entry["kind"])


def _outcome(case: ElementTree.Element, tag: str, entries: list[VerdictEntry]) -> None:
    _add(case, tag, "\n".join(entry["message"] for entry in entries), message=entries[0]["message"])


def _add(parent: ElementTree.Element, tag: str, text: str = "", **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {name: _legal(value) for name, value in attributes.items()})
    element.text = _legal(text)
    return element


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
