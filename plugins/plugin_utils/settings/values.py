"""One host's settings, each converted to its type and held to its limits, or refused."""

from __future__ import annotations

import math
from copy import deepcopy
from typing import Any, Callable, Mapping

from ansible.errors import AnsibleError
from ansible.module_utils.common import validation

from ...module_utils.errors import FleetclockError
from .limits import JOINT_PROBLEMS, LIMITS, SEPARATED_BY_SPACES
from .specs import is_secret, role_of, specs_of


class HostVariables:
    """A host's variables as a task sees them. Calling it with a name gives the templated value, or None if unset."""

    def __init__(self, host: str, raw: Mapping[str, Any], template: Callable[[Any], Any]) -> None:
        self.host, self.raw, self._template = host, raw, template

    def __call__(self, name: str) -> Any:
        value = self.raw.get(name)
        # Most values are plain, and the templar is slow.
        if value is None or isinstance(value, int) or (isinstance(value, str) and "{" not in value):
            return value
        return self._template(value)


_CHARACTERS_SHOWN = 80


class BadValue(FleetclockError):
    """A value that is refused. It names no host, so that one message can name all that share the mistake."""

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
    """One setting of one host. If it is not set, it has its default, or None."""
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


_COLLECTIONS = (Mapping, list, tuple, set)


def converted(value: Any, spec: Mapping[str, Any]) -> Any:
    """What an operator typed, as the declared type. A ValueError completes the sentence "It must be ..."."""
    convert, wanted = _TYPES[spec.get("type", "str")]
    try:
        result = convert(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(wanted) from None
    if spec.get("type") == "list" and "elements" in spec:
        try:
            return [converted(element, {**spec, "type": spec["elements"]}) for element in result]
        except ValueError as error:
            raise ValueError(f"a list in which each entry is {error}") from None
    if "choices" in spec and result not in spec["choices"]:
        raise ValueError(f"one of {', '.join(map(str, spec['choices']))}")
    return result


def _text(value: Any) -> str:
    if value is None or isinstance(value, _COLLECTIONS):
        raise TypeError
    # YAML reads the commands true and false as booleans.
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else str(value)


def _number(value: Any) -> float:
    # By way of text, since Ansible's own check takes `no` for 0 and `yes` for 1.
    number = float(validation.check_type_float(_text(value)))
    if not math.isfinite(number):
        raise ValueError
    return number


def _whole_number(value: Any) -> int:
    number = _number(value)
    if not number.is_integer():
        raise ValueError
    return int(number)


def _list(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, bool):
        raise TypeError
    # What `-e name=[a,b]` gives is text.
    return list(filter(None, (word.strip(" []'\"") for word in _text(value).split(","))))


def _mapping(value: Any) -> dict[Any, Any]:
    return dict(value if isinstance(value, Mapping) else validation.check_type_dict(value))


_TYPES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "str": (_text, "one piece of text"),
    "path": (lambda value: validation.check_type_path(_text(value)), "one path"),
    "int": (_whole_number, "a whole number, with no unit"),
    "float": (_number, "a number, with no unit"),
    "bool": (lambda value: bool(validation.check_type_bool(value)), "true or false"),
    "list": (_list, "a list, or names with commas between them"),
    "dict": (_mapping, "a mapping of names to values"),
    "raw": (lambda value: value, "anything"),
}
