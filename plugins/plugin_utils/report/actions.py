"""Cards, which put hosts with one cause and fix under one sentence, and their order on each to-do list."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import Iterable, NamedTuple

from ...module_utils.kernel.sources import SLOW
from ...module_utils.records.host import type_of
from ...module_utils.records.host_file import FindingRecord
from ..text.formats import cores, nanoseconds, on_median_host
from ..text.ranges import merged, pattern_of
from .fleet import LISTS, FleetView, HostView

# For the order alone, where nothing was measured: about what a call costs on a slow source, and as a system call.
_SLOW_NS, _SYSTEM_CALL_NS = 1000, 300
# A loss that waits for a reboot counts for less than one that is paid now.
_AT_BOOT_NS = 100
_AT_BOOT = ("next-boot-differs", "next-kernel-differs")
_URGENT = ("critical", "failed")

# By instance type and source.
_Costs = dict[tuple[str | None, str | None], float]


class Statement(NamedTuple):
    """What is said of one host. Its evidence is its own, and is never given as another's."""

    host: HostView
    level: str
    about: str
    cause: str
    fix: str
    evidence: str = ""
    reference: str = ""


class Card:
    """Statements that differ only in their figures, under one cause and fix that is true of each."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.hosts = [one.host for one in statements]
        self.level, self.about, self.reference = statements[0].level, statements[0].about, statements[0].reference
        self.cause = merged(one.cause for one in statements)
        self.fix = merged(one.fix for one in statements)

    @property
    def evidence(self) -> list[tuple[str, list[HostView]]]:
        """Each piece of evidence with its hosts, the commonest first."""
        holders: dict[str, list[HostView]] = defaultdict(list)
        for one in self.statements:
            if one.evidence:
                holders[one.evidence].append(one.host)
        return sorted(holders.items(), key=lambda item: -len(item[1]))


def cards_of(statements: Iterable[Statement]) -> list[Card]:
    """Joins statements that differ only in their figures. The largest card comes first."""
    alike: dict[tuple[object, ...], dict[int, Statement]] = defaultdict(dict)
    for one in statements:
        kind = one.level, one.about, pattern_of(one.cause), pattern_of(one.fix), one.reference
        alike[kind].setdefault(one.host.number, one)
    return sorted((Card(list(found.values())) for found in alike.values()), key=lambda card: -len(card.statements))


def statement(host: HostView, found: FindingRecord) -> Statement:
    texts = found["message"], found.get("fix", ""), found.get("evidence", "")
    return Statement(host, found["severity"], found["id"], *texts)


class Action(NamedTuple):
    card: Card
    # Empty unless it was measured.
    gain: str


def actions(fleet: FleetView) -> dict[str, list[Action]]:
    """The cards of each list that has hosts, with the greatest gain first."""
    costs = _usual_costs(fleet)
    ranked = {}
    for name in LISTS:
        cards = cards_of(Statement(host, *host.need[1:]) for host in fleet.on_list(name) if host.need)
        cards.sort(key=lambda card: _rank(card, costs))
        if cards:
            ranked[name] = [Action(card, _gain(card, costs)) for card in cards]
    return ranked


def _usual_costs(fleet: FleetView) -> _Costs:
    costs = defaultdict(list)
    for host in fleet.hosts:
        if host.cost is not None and not host.is_weak:
            costs[type_of(host.facts), host.clocksource].append(host.cost)
    return {kind: median(figures) for kind, figures in costs.items()}


def _saving(host: HostView, costs: _Costs) -> float | None:
    """The ns a call that a switch saves: by the host's comparison, or else by its type on the advised source."""
    if not host.advice or host.advice.action != "switch" or host.cost is None or host.is_weak:
        return None
    target = host.advice.clocksource
    then = host.situation.costs.get(str(target), costs.get((type_of(host.facts), target)))
    return None if then is None else host.cost - then


def _cores(host: HostView) -> float:
    """The cores that the advised switch gives back, by a census or else by a profile's estimate."""
    if host.services:
        return host.tunable_cores
    estimate = host.record.get("profile", {}).get("estimate") or {}
    if not host.advice or estimate.get("clocksource") != host.advice.clocksource or estimate.get("weak"):
        return 0
    return estimate.get("cores_regained", 0)


def _stake(host: HostView, about: str, costs: _Costs) -> float:
    """The ns a call that are at stake, measured or guessed. It only orders the cards."""
    if (saving := _saving(host, costs)) is not None:
        return saving
    if host.clocksource in SLOW:
        return host.cost or _SLOW_NS
    if host.path == "syscall":
        return host.cost or _SYSTEM_CALL_NS
    return _AT_BOOT_NS if about in _AT_BOOT else 1


def _rank(card: Card, costs: _Costs) -> tuple[int, float, float]:
    urgency = _URGENT.index(card.level) if card.level in _URGENT else len(_URGENT)
    return urgency, -sum(map(_cores, card.hosts)), -sum(_stake(host, card.about, costs) for host in card.hosts)


def _gain(card: Card, costs: _Costs) -> str:
    if (regained := sum(map(_cores, card.hosts))) >= 0.01:
        return f"gives back about {cores(regained)} cores"
    savings = [saving for host in card.hosts if (saving := _saving(host, costs)) is not None]
    if len(savings) < len(card.hosts) or median(savings) < 1:
        return ""
    return f"saves {nanoseconds(median(savings))} a call{on_median_host(len(savings))}"
