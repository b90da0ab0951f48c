"""Hosts that share a cause and a fix, under one sentence that is true of each of them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Iterable, NamedTuple

from ...module_utils.records.host_file import FindingRecord
from ..text.ranges import merged, pattern_of
from .fleet import Host


class Statement(NamedTuple):
    """Of one host. Its evidence is its own, and is never given as another's."""

    host: Host
    level: str
    about: str
    cause: str
    fix: str
    evidence: str = ""
    reference: str = ""


@dataclass
class Card:
    level: str
    about: str
    cause: str
    fix: str
    reference: str
    statements: list[Statement]

    @property
    def hosts(self) -> list[Host]:
        return [one.host for one in self.statements]

    @property
    def evidence(self) -> list[tuple[str, list[Host]]]:
        """The commonest first."""
        holders: dict[str, list[Host]] = defaultdict(list)
        for one in self.statements:
            if one.evidence:
                holders[one.evidence].append(one.host)
        return sorted(holders.items(), key=lambda item: -len(item[1]))


def cards_of(statements: Iterable[Statement]) -> list[Card]:
    """The largest first."""
    alike: dict[tuple[object, ...], dict[int, Statement]] = defaultdict(dict)
    for one in statements:
        kind = one.level, one.about, pattern_of(one.cause), pattern_of(one.fix), one.reference
        alike[kind].setdefault(one.host.number, one)
    return sorted((_card(list(found.values())) for found in alike.values()), key=lambda card: -len(card.statements))


def statement(host: Host, found: FindingRecord) -> Statement:
    texts = found["message"], found.get("fix", ""), found.get("evidence", "")
    return Statement(host, found["severity"], found["id"], *texts)


def _card(statements: list[Statement]) -> Card:
    first = statements[0]
    cause, fix = merged(one.cause for one in statements), merged(one.fix for one in statements)
    return Card(first.level, first.about, cause, fix, first.reference, statements)
