"""Checks the settings of a play's hosts: what stops a run, and what earns a warning."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, Collection, Iterable, Iterator, NamedTuple, Sequence

from ansible.errors import AnsibleError

from ...module_utils.errors import FleetclockError
from ..text.printing import printable, some
from .limits import JOINT_PROBLEMS
from .slips import cut_commands, meant_by
from .specs import is_secret, role_of, roles, specs_of
from .values import BadValue, HostVariables, checked, shown, spec_of

# A role's values are checked only where they are used: an audit must not open the monitoring server's vault.
_ALSO_USES = {
    "clocksource": ("timer_bench", "timer_results", "timer_watch"),
    "timer_bench": ("timer_results",),
    "timer_launch": ("clocksource", "timer_bench", "timer_results"),
    "timer_monitoring": ("timer_results",),
    "timer_profile": ("timer_results",),
}
_MISTAKES_SHOWN, _VALUES_SHOWN = 20, 4
_UNSET, _UNKNOWN = object(), object()
_TEMPLATE = re.compile(r"\{[{%]")
_FROM_OUTSIDE = re.compile(r"\b(lookup|query|q|now)\s*\(|\|\s*random\b")


class Remark(NamedTuple):
    stops: bool
    text: str


def review(
    hosts: Iterable[HostVariables], role: str | None, *, changes_hosts: bool = False, whole_run: Collection[str] = ()
) -> list[Remark]:
    """Checks the values that a role uses, or with None those of all roles. Hosts must agree on those in `whole_run`."""
    reading = _Reading((role, *_ALSO_USES.get(role, ())) if role else roles(), whole_run)
    for variables in hosts:
        reading.add(variables)
    remarks = list(_unknown_names(reading, changes_hosts))
    for (what, fix), holders in reading.mistakes.items():
        remarks.append(Remark(True, f"{what} for {some(holders)}. {fix}".strip()))
    for name, by_value in reading.holders.items():
        if len(by_value) > 1:
            remarks.append(Remark(True, _disagreement(name, list(by_value.values()))))
    return remarks


def refusal(mistakes: list[str], last_line: str) -> FleetclockError:
    lines = [printable(mistake) for mistake in mistakes[:_MISTAKES_SHOWN]]
    if len(mistakes) > _MISTAKES_SHOWN:
        lines.append(f"... and {len(mistakes) - _MISTAKES_SHOWN} more.")
    return FleetclockError("\n".join([*lines, last_line]))


def _unknown_names(reading: _Reading, changes_hosts: bool) -> Iterator[Remark]:
    declared = {name for role in roles() for name in specs_of(role)}
    in_use = {word for template in reading.templates for word in re.findall(r"\w+", template)}
    for name in sorted(name for name in reading.hosts_by_name.keys() - declared if isinstance(name, str)):
        # The roles' own variables start with two underscores.
        meant = None if name.startswith("__") else meant_by(name)
        unknown = f"{name}, which is set for {reading.hosts_by_name[name]}, is not one of fleetclock's variables."
        # A variable from which a real setting is made is no slip, however like one it looks.
        if meant and name not in in_use:
            yield Remark(changes_hosts, f"{unknown} Write {meant}, or if it is your own, rename it.")
        elif role_of(name):
            yield Remark(False, f"{unknown} If it is your own, give it another prefix to end this warning.")


def _disagreement(name: str, holders: list[_Holders]) -> str:
    sides: list[str] = []
    for value, hosts in holders[:_VALUES_SHOWN]:
        word = "another value" if sides else "one value"
        sides.append(f"{word if is_secret(name, spec_of(name)) else shown(value)} for {some(hosts)}")
    if len(holders) > _VALUES_SHOWN:
        sides.append(f"{len(holders) - _VALUES_SHOWN} more values")
    return (
        f"{name} is {'; '.join(sides)}. A run has only one. Give all hosts one value, or run them apart with --limit."
    )


class _Holders(NamedTuple):
    value: object
    hosts: list[str]


class _Reading:
    """Reads the settings of many hosts, and checks each distinct value once."""

    def __init__(self, roles: Sequence[str], whole_run: Collection[str]) -> None:
        self._roles, self._whole_run = roles, frozenset(whole_run)
        # By the identity of the raw value, which the hosts of a group share. Holding it keeps its id from being reused.
        self._outcomes: dict[tuple[str, int], tuple[Any, Any]] = {}
        self.hosts_by_name: dict[str, str] = {}
        self.templates: set[str] = set()
        self.mistakes: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.holders: dict[str, dict[str, _Holders]] = defaultdict(dict)

    def add(self, variables: HostVariables) -> None:
        host = variables.host
        self.hosts_by_name.update(dict.fromkeys(variables.raw.keys() - self.hosts_by_name.keys(), host))
        for name in cut_commands(variables):
            if role_of(name) in self._roles:
                fix = f'Its other words have become variables. On an INI line, write {name}="several words".'
                self.mistakes[f"{name} is cut at its first space", fix].append(host)
        for role in self._roles:
            values = {}
            for name in specs_of(role):
                outcome = self._outcome(name, variables)
                if isinstance(outcome, BadValue):
                    self.mistakes[f"{name} is {outcome.shown}", outcome.fix].append(host)
                elif outcome is not _UNKNOWN:
                    values[name] = outcome
                    if name in self._whole_run:
                        self.holders[name].setdefault(_key(outcome), _Holders(outcome, [])).hosts.append(host)
            if role in JOINT_PROBLEMS and len(values) == len(specs_of(role)):
                for problem in JOINT_PROBLEMS[role]({name[len(role) + 1 :]: value for name, value in values.items()}):
                    self.mistakes[f"{problem}. Correct it", ""].append(host)

    def _outcome(self, name: str, variables: HostVariables) -> Any:
        raw = variables.raw.get(name, _UNSET)
        key = name, id(raw)
        if key in self._outcomes:
            return self._outcomes[key][1]
        outcome, text = _read(name, raw, variables), repr(raw)
        templated = _TEMPLATE.search(text)
        if templated:
            self.templates.add(text)
        # The run asks the clock or a secret store once. Asking for each host is slow, and gives false differences.
        asked_once = name in self._whole_run and (_FROM_OUTSIDE.search(text) or name.endswith(("_token", "_password")))
        if not templated or asked_once:
            self._outcomes[key] = raw, outcome
        return outcome


def _read(name: str, raw: Any, variables: HostVariables) -> Any:
    try:
        value = variables(name)
    except AnsibleError:
        # It may rest on facts that this playbook neither gathers nor needs. A task that does need it fails.
        return _UNKNOWN
    spec = spec_of(name)
    if value is None and raw is not _UNSET and spec.get("default") not in (None, "", [], {}):
        return BadValue(name, "empty", "Give it a value, or remove it to get the default.")
    try:
        return checked(name, value)
    except BadValue as bad:
        return bad


def _key(value: Any) -> str:
    return repr(sorted(map(repr, value.items()))) if isinstance(value, dict) else str(value)
