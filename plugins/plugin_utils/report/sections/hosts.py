"""The sections that list hosts: the table, each one's detail, findings, time sync and counter health."""

from __future__ import annotations

from collections import Counter

from ...findings.finding import rank
from ..actions import Card, Statement, cards_of, statement
from ..fleet import HOSTS_IN_BRIEF, HOSTS_IN_FULL, TIME_SYNC, Context, FleetView

# A browser takes seconds to lay out thousands of rows, so the table shows more only when asked.
ROWS_AT_ONCE = 300
# In a larger fleet, the hosts that need nothing are hidden at first.
_FEW = 20

_FACTS = {
    "platform": "Platform",
    "instance_type": "Instance type",
    "instance_id": "Instance id",
    "image": "Image",
    "os": "System",
    "kernel": "Kernel",
    "libc": "C library",
    "jvm": "JVM",
    "arch": "Architecture",
    "cpu_model": "CPU",
    "cpus": "CPUs",
    "cpu_flags": "Counter flags",
    "governor": "Governor",
    "cmdline": "Command line",
}
MAX_COUNTERS = 25
# Worst first, with the CSS class of each.
VERDICTS = {"faulty": "critical", "inconclusive": "warning", "sound": "ok"}


def table_section(fleet: FleetView) -> Context | None:
    hosts = fleet.hosts
    if not hosts:
        return None
    return {
        "at_once": ROWS_AT_ONCE,
        "flagged_only": len(hosts) > _FEW and hosts[0].level != "ok",
        "has_image": any(host.facts.get("image") for host in hosts),
        "has_cost": any(host.cost is not None for host in hosts),
        "has_java": any(host.java_cost is not None for host in hosts),
        "has_path": any(host.path for host in hosts),
    }


def detail_section(fleet: FleetView) -> Context | None:
    return {"in_full": HOSTS_IN_FULL, "in_brief": HOSTS_IN_BRIEF, "labels": _FACTS} if fleet.hosts else None


def findings_section(fleet: FleetView) -> Context | None:
    """All that was found, beyond the one cause for which each host is listed."""
    found = _cards(fleet, time_sync=False)
    folds = {
        "Warnings and worse": [card for card in found if rank(card.level)],
        "Accepted": cards_of(_accepted(fleet)),
        "Notes": [card for card in found if not rank(card.level)],
        "Hosts that need nothing": cards_of(_healthy(fleet)),
    }
    filled = {title: cards for title, cards in folds.items() if cards}
    return {"folds": filled} if filled else None


def time_sync_section(fleet: FleetView) -> Context | None:
    syncs = [sync for host in fleet.hosts if (sync := host.record.get("audit", {}).get("time"))]
    cards = _cards(fleet, time_sync=True)
    in_step = sum(sync["synchronised"] is True for sync in syncs)
    return {"audited": len(syncs), "in_step": in_step, "sync_cards": cards} if syncs or cards else None


def _cards(fleet: FleetView, *, time_sync: bool) -> list[Card]:
    pairs = ((host, found) for host in fleet.hosts for found in host.findings)
    cards = cards_of(statement(host, found) for host, found in pairs if (found["id"] == TIME_SYNC) == time_sync)
    return sorted(cards, key=lambda card: -rank(card.level))


def _accepted(fleet: FleetView) -> list[Statement]:
    statements = []
    for host in fleet.hosts:
        for found, entry in host.accepted:
            until = f" until {entry.until}" if entry.until else ""
            statements.append(statement(host, found)._replace(level="accepted", fix=f"Accepted{until}: {entry.reason}"))
    return statements


def _healthy(fleet: FleetView) -> list[Statement]:
    statements = []
    for host in fleet.on_list(None):
        if advice := host.advice:
            cause = f"The host runs on {host.clocksource}."
            statements.append(Statement(host, "ok", advice.rule, cause, advice.sentence, reference=advice.reference))
    return statements


def counter_section(fleet: FleetView) -> Context | None:
    """Each host's counter, the doubtful ones first."""
    checked = []
    for verdict in VERDICTS:
        for host in fleet.hosts:
            if host.record.get("counter", {}).get("verdict") == verdict:
                checked.append((host, host.record["counter"]))
    if not checked:
        return None
    return {
        "levels": VERDICTS,
        "counts": Counter(counter["verdict"] for _host, counter in checked),
        "checked": checked[:MAX_COUNTERS],
        "left_out": len(checked[MAX_COUNTERS:]),
    }
