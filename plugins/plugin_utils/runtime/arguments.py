"""Ansible's argument spec for an action, made from the NamedTuple in which the action gets its arguments."""

from __future__ import annotations

from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

# As in Annotated[str, SECRET].
SECRET = "no_log"
_NAMES = {str: "str", int: "int", float: "float", bool: "bool", list: "list", object: "raw"}


def argument_spec(arguments: Any) -> dict[str, dict[str, object]]:
    """A field without a default is required. One of any other type than those above is a map."""
    defaults = arguments._field_defaults
    return {
        name: {**_option(hint), **({"default": defaults[name]} if name in defaults else {"required": True})}
        for name, hint in get_type_hints(arguments, include_extras=True).items()
    }


def _option(hint: Any) -> dict[str, object]:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return {**_option(inner[0]), SECRET: SECRET in inner}
    if type(None) in inner:
        return _option(inner[0])
    if origin is Literal:
        return {"type": "str", "choices": list(inner)}
    elements = {"elements": _NAMES[inner[0]]} if origin is list else {}
    return {"type": _NAMES.get(origin or hint, "dict"), **elements}
