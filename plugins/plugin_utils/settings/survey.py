"""Reading the settings of many hosts, with each distinct value checked once."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, Sequence

from ansible.errors import AnsibleError

from .cut_values import cut_commands
from .host_variables import HostVariables
from .limits import JOINT_PROBLEMS
from .run_wide import RUN_WIDE, Holders
from .specs import role_of, specs_of
from .values import BadValue, checked, spec_of

_UNSET, _UNKNOWN = object(), object()
_TEMPLATE = re.compile(r"\{[{%]")
_FROM_OUTSIDE = re.compile(r"\b(lookup|query|q|now)\s*\(|\|\s*random\b")


class Survey:
    def __init__(self, roles: Sequence[str]) -> None:
        self._roles = roles
        # By the identity of the raw value, which the hosts of a group share. Holding it keeps its id from being reused.
        self._outcomes: dict[tuple[str, int], tuple[Any, Any]] = {}
        self.hosts_by_name: dict[str, str] = {}
        self.templates: set[str] = set()
        self.mistakes: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.run_wide: dict[str, dict[str, Holders]] = defaultdict(dict)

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
                    if name in RUN_WIDE:
                        self.run_wide[name].setdefault(_key(outcome), Holders(outcome, [])).hosts.append(host)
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
        asked_once = name in RUN_WIDE and (_FROM_OUTSIDE.search(text) or name.endswith(("_token", "_password")))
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
