"""One host's settings, each converted to its type or refused."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, Callable, Mapping

from ansible.errors import AnsibleError

from ...module_utils.errors import FleetclockError
from .conversions import converted
from .limits import JOINT_PROBLEMS, LIMITS, SEPARATED_BY_SPACES
from .specs import is_secret, role_of, specs_of

_CHARACTERS_SHOWN = 80


class BadValue(FleetclockError):
    """It does not know its hosts, so that one message can name all that share the mistake."""

    def __init__(self, name: str, shown: str, fix: str) -> None:
        super().__init__(f"{name} is {shown}. {fix}")
        self.shown, self.fix = shown, fix


def settings_of(role: str, host: str, variable: Callable[[str], object]) -> dict[str, Any]:
    """Every option of the role, named without its prefix. `variable` gives a value by full name, or None if unset."""
    settings = {name[len(role) + 1 :]: setting_of(name, host, variable) for name in specs_of(role)}
    problems = JOINT_PROBLEMS[role](settings) if role in JOINT_PROBLEMS else []
    if problems:
        raise FleetclockError(f"{'; '.join(problems)}. Correct it for {host}.")
    return settings


def setting_of(name: str, host: str, variable: Callable[[str], object]) -> Any:
    """An unset option has its default, or None if it has none."""
    try:
        return checked(name, variable(name))
    except BadValue as bad:
        raise FleetclockError(f"{name} is {bad.shown} for {host}. {bad.fix}") from None
    except AnsibleError as error:
        # Ansible's own message may quote the template.
        cause = "" if is_secret(name, spec_of(name)) else f" ({error})"
        raise FleetclockError(
            f"{name} cannot be worked out for {host}{cause}. Define the variables that it uses, or correct it."
        ) from None


def checked(name: str, value: object) -> Any:
    spec = spec_of(name)
    if value is None:
        value = deepcopy(spec.get("default"))
        if value is None:
            return None
    try:
        result = converted(value.split() if name in SEPARATED_BY_SPACES and isinstance(value, str) else value, spec)
        return LIMITS[name](result) if name in LIMITS else result
    except ValueError as wanted:
        raise BadValue(name, "not usable" if is_secret(name, spec) else shown(value), f"It must be {wanted}.") from None


def spec_of(name: str) -> Mapping[str, Any]:
    role = role_of(name)
    if role is None or name not in specs_of(role):
        raise FleetclockError(f"{name} is not one of fleetclock's variables. docs/variables.md lists them.")
    return specs_of(role)[name]


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]}..."
