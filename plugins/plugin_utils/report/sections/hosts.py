"""The sections that list hosts: the table, each one's detail, findings, time sync and counter health."""

from __future__ import annotations

from collections import Counter
from typing import Iterator

from ....module_utils.records.measurement import HEADLINE_CALLS, is_ours, is_single
from ...findings.finding import rank
from ...text.formats import duration, nanoseconds, number, text
from ..actions import Card, Statement, cards_of, statement
from ..fleet import HOSTS_IN_FULL, TIME_SYNC, Context, FleetView, HostView

# A browser takes seconds to lay out thousands of rows, so the table shows more only when asked.
ROWS_AT_ONCE = 300
# In a larger fleet, the hosts that need nothing are hidden at first.
_FEW = 20

# A term of a host's detail, and its text.
_Line = tuple[str, str]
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
_TIME_SYNC = {
    "adrift": ("warning", "not in step with NTP"),
    "accepted": ("accepted", "accepted"),
    "unknown": ("unjudged", "with no sign either way"),
    "in step": ("ok", "in step"),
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
    """The worst hosts in full. For each other one, the lines from which page.js makes its detail when it is asked for.

    Most lines are the same on many hosts, so each is stored once, and a host has their numbers.
    """
    if not fleet.hosts:
        return None
    numbers: dict[_Line, int] = {}
    others = {}
    for host in fleet.hosts[HOSTS_IN_FULL:]:
        lines = (*_finding_lines(host), *_fact_lines(host), *_cost_lines(host))
        others[host.number] = [numbers.setdefault(line, len(numbers)) for line in lines]
    return {
        "in_full": [(host, list(_fact_lines(host))) for host in fleet.hosts[:HOSTS_IN_FULL]],
        "others": others,
        "lines": list(numbers),
    }


def _finding_lines(host: HostView) -> Iterator[_Line]:
    if error := host.facts.get("error"):
        yield "Error", error
    for found in host.findings:
        told = " ".join(filter(None, (found["message"], found.get("evidence"), found.get("fix"))))
        yield found["severity"].capitalize(), f"{told} [{found['id']}]"
    for found, entry in host.accepted:
        yield "Accepted", f"{found['message']} {entry.reason} [{found['id']}]"


def _fact_lines(host: HostView) -> Iterator[_Line]:
    facts, audit = host.facts, host.record.get("audit", {})
    for doubt in host.doubts:
        yield "Not cleared", doubt.text
    if host.advice:
        yield "Advice", host.advice.sentence
    if host.clocksource:
        yield "Clocksource", f"{host.clocksource} (offered: {text(facts['clocksource'].get('available'))})"
    for name, label in _FACTS.items():
        if value := facts.get(name):
            yield label, text(value)
    if (steal := facts.get("steal_share")) is not None:
        yield "Steal since boot", f"{number(steal * 100)}%"
    boot, sync = audit.get("next_boot", {}), audit.get("time")
    if boot.get("loader") and not boot.get("problem"):
        arguments = " ".join(boot.get("arguments") or ()) or "no argument that bears on time"
        yield "Next boot", f"{boot['loader']}, with {arguments}"
    if sync and (daemon := sync.get("daemon")):
        if (offset := sync.get("offset_seconds")) is not None:
            daemon += f": offset {duration(offset * 1e9)}, frequency {number(sync.get('frequency_ppm'))} ppm"
        yield "Time daemon", daemon
    if summary := host.record.get("counter", {}).get("summary"):
        yield "Counter", summary
    for skip in host.record["skipped"]:
        yield "Skipped", f"{skip['what']}: {skip['reason']}"


def _cost_lines(host: HostView) -> Iterator[_Line]:
    costs = [
        f"{row['language']} {row['benchmark']} on {row.get('clocksource')}: {nanoseconds(row['ns_per_call']['median'])}"
        for row in host.record["measurements"]
        if is_single(row) and is_ours(row) and (row["language"], row["benchmark"]) in HEADLINE_CALLS
    ]
    if costs:
        yield "Costs", ", ".join(costs)


def findings_section(fleet: FleetView) -> Context | None:
    """All that was found, beyond the one cause for which each host is listed."""
    found = _cards(fleet, time_sync=False)
    folds = {
        "Warnings and worse": [card for card in found if rank(card.level)],
        "Accepted": cards_of(_accepted(fleet)),
        "Notes": [card for card in found if not rank(card.level)],
        "Hosts with no finding": cards_of(_healthy(fleet)),
    }
    filled = {title: cards for title, cards in folds.items() if cards}
    return {"folds": filled} if filled else None


def time_sync_section(fleet: FleetView) -> Context | None:
    """Counts each audited host once, by the same rule as the verdict does."""
    counts = Counter(host.time_sync for host in fleet.hosts)
    tally = [(level, counts[state], words) for state, (level, words) in _TIME_SYNC.items() if counts[state]]
    return {"tally": tally, "sync_cards": _cards(fleet, time_sync=True)} if tally else None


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
        if (advice := host.advice) and not host.doubts:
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
        "others": [host for host, _counter in checked[MAX_COUNTERS:]],
    }
