"""The advice, once for all the hosts that share it."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from ...module_utils.advice.advise import Advice, advise
from ...module_utils.advice.situation import situation_of
from ..text.formats import counted
from ..text.printing import wrapped
from .fleet import Context, Fleet, Host

MAX_CARDS, MAX_TERMINAL = 30, 5
_LEVELS = {"investigate": "warning", "switch": "", "keep": "ok"}


class Shared(NamedTuple):
    """The hosts' reasons differ only in their figures, which are the first host's."""

    advice: Advice
    hosts: list[Host]

    @property
    def level(self) -> str:
        return _LEVELS[self.advice.action]


def shared_advice(fleet: Fleet) -> list[Shared]:
    """Worked out afresh, so that a report on an old run has today's rules."""
    examples: dict[tuple[str | None, ...], Advice] = {}
    hosts: dict[tuple[str | None, ...], list[Host]] = defaultdict(list)
    for host in fleet.hosts:
        if "clocksource" in host.facts and host.facts["status"] == "ok":
            advice = advise(situation_of(host.record))
            kind = (host.clocksource, re.sub(r"\d[\d.,]*", "", advice.sentence))
            examples.setdefault(kind, advice)
            hosts[kind].append(host)
    shared = [Shared(advice, hosts[kind]) for kind, advice in examples.items()]
    return sorted(shared, key=lambda one: (list(_LEVELS).index(one.advice.action), -len(one.hosts)))


def section(fleet: Fleet) -> Context | None:
    shared = shared_advice(fleet)
    return {"shared": shared[:MAX_CARDS], "left_out": len(shared[MAX_CARDS:])} if shared else None


def terminal_lines(fleet: Fleet) -> list[str]:
    """A benchmark mentions only advice that calls for action."""
    kind = fleet.run.get("kind")
    shown = [one for one in shared_advice(fleet) if one.advice.action != "keep" or kind in ("audit", "compare")]
    lines = []
    for advice, hosts in shown[:MAX_TERMINAL] if kind != "qualify" else []:
        lines += wrapped(f"Advice for {some_of(hosts)}: {advice.sentence}")
    return ["", *lines] if lines else []


def some_of(hosts: list[Host]) -> str:
    return hosts[0].name + (f" and {counted(len(hosts) - 1, 'other host')}" if len(hosts) > 1 else "")
