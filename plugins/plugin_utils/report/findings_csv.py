"""findings.csv: a row for each finding, and one for each host that has none."""

from __future__ import annotations

from typing import Iterator

from ..text.csv_text import csv_lines
from .fleet import Fleet, Host

_OF_HOST = ("host", "status", "todo", "instance_type", "image", "clocksource", "path", "cost_ns")
_OF_ADVICE = ("advice", "advised_clocksource", "advice_rule", "advice_reasons")
_OF_FINDING = ("finding", "severity", "message", "evidence", "fix", "accepted", "accepted_until")
_OF_INVENTORY = ("declared_clocksource", "declared_state")


def findings_csv(fleet: Fleet) -> Iterator[str]:
    yield csv_lines([("run_id", *_OF_HOST, *_OF_ADVICE, *_OF_FINDING, "error", *_OF_INVENTORY)])
    for host in sorted(fleet.hosts, key=lambda host: host.name):
        facts, advice = host.facts, host.advice
        shared = [
            fleet.folder.id,
            host.name,
            facts["status"],
            host.todo,
            facts.get("instance_type"),
            facts.get("image"),
        ]
        shared_figures = [host.clocksource, host.path, host.cost]
        advised = [advice.action, advice.clocksource, advice.rule, " ".join(advice.reasons)] if advice else [None] * 4
        rows = list(_findings(host)) or [[None] * len(_OF_FINDING)]
        declared = facts.get("declared", {})
        last = [facts.get("error"), declared.get("clocksource"), declared.get("state")]
        yield csv_lines([*shared, *shared_figures, *advised, *row, *last] for row in rows)


def _findings(host: Host) -> Iterator[list[object]]:
    for found, entry in (*((found, None) for found in host.findings), *host.accepted):
        texts = [found.get(name) for name in ("id", "severity", "message", "evidence", "fix")]
        yield [*texts, entry and entry.reason, entry and entry.until]
