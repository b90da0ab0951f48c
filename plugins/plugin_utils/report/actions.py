"""What there is to do, list by list, with the greatest gain first."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from ...module_utils.advice.situation import situation_of
from ...module_utils.kernel.sources import SLOW
from ...module_utils.records.host import type_of
from ..text.formats import nanoseconds
from .cards import Card, Statement, cards_of
from .fleet import Fleet, Host
from .triage import LISTS

# For the order alone, where nothing was measured: about what a call costs on a slow source, and as a system call.
_SLOW_NS, _SYSTEM_CALL_NS = 1000, 300
# A loss that waits for a reboot counts for less than one that is paid now.
_AT_BOOT_NS = 100
_AT_BOOT = ("next-boot-differs", "next-kernel-differs")
_URGENT = ("critical", "failed")

# By instance type and source.
_Costs = dict[tuple[str | None, str | None], float]


class Action(NamedTuple):
    card: Card
    # Empty unless it was measured.
    gain: str


def actions(fleet: Fleet) -> dict[str, list[Action]]:
    """Only the lists that have hosts."""
    costs = _usual_costs(fleet)
    ranked = {}
    for name in LISTS:
        cards = cards_of(Statement(host, *host.need[1:]) for host in fleet.on_list(name) if host.need)
        cards.sort(key=lambda card: _rank(card, costs))
        if cards:
            ranked[name] = [Action(card, _gain(card, costs)) for card in cards]
    return ranked


def _usual_costs(fleet: Fleet) -> _Costs:
    costs = defaultdict(list)
    for host in fleet.hosts:
        if host.cost is not None and _is_sound(host):
            costs[type_of(host.facts), host.clocksource].append(host.cost)
    return {kind: median(figures) for kind, figures in costs.items()}


def _is_sound(host: Host) -> bool:
    return host.headline is not None and not host.headline.get("weak")


def _saving(host: Host, costs: _Costs) -> float | None:
    """In ns a call: by the host's own comparison, or else by hosts of its type that run the advised source."""
    if not host.advice or host.advice.action != "switch" or host.cost is None or not _is_sound(host):
        return None
    target = host.advice.clocksource
    then = situation_of(host.record).costs.get(str(target), costs.get((type_of(host.facts), target)))
    return None if then is None else host.cost - then


def _cores(host: Host) -> float:
    estimate = host.record.get("profile", {}).get("estimate") or {}
    advised = host.advice and estimate.get("clocksource") == host.advice.clocksource and not estimate.get("weak")
    return estimate.get("cores_regained", 0) if advised else 0


def _stake(host: Host, about: str, costs: _Costs) -> float:
    if (saving := _saving(host, costs)) is not None:
        return saving
    if host.clocksource in SLOW or host.path == "syscall":
        return host.cost or (_SLOW_NS if host.clocksource in SLOW else _SYSTEM_CALL_NS)
    return _AT_BOOT_NS if about in _AT_BOOT else 1


def _rank(card: Card, costs: _Costs) -> tuple[int, float, float]:
    urgency = _URGENT.index(card.level) if card.level in _URGENT else len(_URGENT)
    return urgency, -sum(map(_cores, card.hosts)), -sum(_stake(host, card.about, costs) for host in card.hosts)


def _gain(card: Card, costs: _Costs) -> str:
    if (cores := sum(map(_cores, card.hosts))) >= 0.01:
        return f"gives back about {cores:,.2f} cores"
    savings = [saving for host in card.hosts if (saving := _saving(host, costs)) is not None]
    if len(savings) < len(card.hosts) or median(savings) < 1:
        return ""
    return f"saves {nanoseconds(median(savings))} a call" + " on the median host" * (len(savings) > 1)
