"""All that was found, beyond the one cause for which each host is listed."""

from __future__ import annotations

from ..findings.finding import rank
from .cards import Card, Statement, cards_of, statement
from .fleet import TIME_SYNC, Context, Fleet


def section(fleet: Fleet) -> Context | None:
    found = _cards(fleet, time_sync=False)
    folds = {
        "Warnings and worse": [card for card in found if rank(card.level)],
        "Accepted": cards_of(_accepted(fleet)),
        "Notes": [card for card in found if not rank(card.level)],
        "Hosts that need nothing": cards_of(_healthy(fleet)),
    }
    return {"folds": {title: cards for title, cards in folds.items() if cards}} if any(folds.values()) else None


def time_sync_section(fleet: Fleet) -> Context | None:
    syncs = [sync for host in fleet.hosts if (sync := host.record.get("audit", {}).get("time"))]
    cards = _cards(fleet, time_sync=True)
    in_step = sum(sync["synchronised"] is True for sync in syncs)
    return {"audited": len(syncs), "in_step": in_step, "sync_cards": cards} if syncs or cards else None


def _cards(fleet: Fleet, *, time_sync: bool) -> list[Card]:
    pairs = ((host, found) for host in fleet.hosts for found in host.findings)
    cards = cards_of(statement(host, found) for host, found in pairs if (found["id"] == TIME_SYNC) == time_sync)
    return sorted(cards, key=lambda card: -rank(card.level))


def _accepted(fleet: Fleet) -> list[Statement]:
    return [
        statement(host, found)._replace(
            level="accepted", fix=f"Accepted{f' until {entry.until}' if entry.until else ''}: {entry.reason}"
        )
        for host in fleet.hosts
        for found, entry in host.accepted
    ]


def _healthy(fleet: Fleet) -> list[Statement]:
    return [
        Statement(
            host, "ok", advice.rule, f"The host runs on {host.clocksource}.", advice.sentence, "", advice.reference
        )
        for host in fleet.on_list(None)
        if (advice := host.advice)
    ]
