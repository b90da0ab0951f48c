"""From what an operator typed to the declared type. A ValueError completes the sentence "It must be ..."."""

from __future__ import annotations

import math
from typing import Any, Callable, Mapping

from ansible.module_utils.common import validation

_COLLECTIONS = (Mapping, list, tuple, set)


def converted(value: Any, spec: Mapping[str, Any]) -> Any:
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
    """By way of text, since Ansible's own check takes `no` for 0 and `yes` for 1."""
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
