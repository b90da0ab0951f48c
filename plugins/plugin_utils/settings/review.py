"""What stops a run, and what earns a warning, in the settings of its hosts."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, NamedTuple

from ...module_utils.errors import FleetclockError
from ..text.printing import printable, some
from .host_variables import HostVariables
from .internal_names import internal_names
from .run_wide import RUN_WIDE, Occasion, disagreement
from .specs import role_of, roles, specs_of
from .spelling import meant_by
from .survey import Survey

# A role's values are checked only where they are used: an audit must not open the monitoring server's vault.
_ALSO_USES = {
    "clocksource": ("timer_bench", "timer_results", "timer_watch"),
    "timer_bench": ("timer_results",),
    "timer_monitoring": ("timer_results",),
    "timer_profile": ("timer_results",),
}
_MISTAKES_SHOWN = 20


class Remark(NamedTuple):
    stops: bool
    text: str


def review(hosts: Iterable[HostVariables], role: str | None, occasion: Occasion) -> list[Remark]:
    """`role` is the one that asks. Outside our roles, the values of all are checked."""
    survey = Survey((role, *_ALSO_USES.get(role, ())) if role and role in roles() else roles())
    for variables in hosts:
        survey.add(variables)
    mistakes = [
        Remark(True, f"{what} for {some(holders)}. {fix}".strip()) for (what, fix), holders in survey.mistakes.items()
    ]
    return [*_unknown_names(survey, occasion), *mistakes, *_disagreements(survey, occasion)]


def refusal(mistakes: list[str], last_line: str) -> FleetclockError:
    lines = [printable(mistake) for mistake in mistakes[:_MISTAKES_SHOWN]]
    if len(mistakes) > _MISTAKES_SHOWN:
        lines.append(f"... and {len(mistakes) - _MISTAKES_SHOWN} more.")
    return FleetclockError("\n".join([*lines, last_line]))


def _unknown_names(survey: Survey, occasion: Occasion) -> Iterator[Remark]:
    declared = {name for role in roles() for name in specs_of(role)}
    in_use = {word for template in survey.templates for word in re.findall(r"\w+", template)}
    for name in sorted(name for name in survey.hosts_by_name.keys() - declared if isinstance(name, str)):
        meant = meant_by(name)
        if not (meant or role_of(name)) or name in internal_names():
            continue
        unknown = f"{name}, which is set for {survey.hosts_by_name[name]}, is not one of fleetclock's variables."
        # A variable from which a real setting is made is no slip, however like one it looks.
        if meant and name not in in_use:
            yield Remark(occasion.changes_hosts, f"{unknown} Write {meant}, or if it is your own, rename it.")
        elif role_of(name):
            yield Remark(False, f"{unknown} If it is your own, give it another prefix to end this warning.")


def _disagreements(survey: Survey, occasion: Occasion) -> Iterator[Remark]:
    held = {name: list(holders.values()) for name, holders in survey.run_wide.items()}
    first = {name: holders[0].value for name, holders in held.items()}
    for name, holders in held.items():
        if len(holders) > 1:
            stops = any(RUN_WIDE[name](other.value, occasion, first) for other in holders[1:])
            yield Remark(stops, disagreement(name, holders, stops=stops))
