"""The clocksource role's variables, checked and in one form."""

from __future__ import annotations

from typing import Any, Mapping

from ...module_utils.errors import FleetclockError

_DAY = 86400
_RANGES = {
    "soak_seconds": (1, _DAY),
    "rollback_seconds": (1, _DAY),
    "health_attempts": (1, 1000),
    "health_timeout_seconds": (1, _DAY),
    "reboot_timeout_seconds": (1, _DAY),
    "hold_seconds": (0, 7 * _DAY),
    "batch_max": (1, 10_000),
}
_METHODS = {
    **dict.fromkeys(("cmdline", "true", "yes"), "cmdline"),
    "unit": "unit",
    **dict.fromkeys(("none", "false", "no"), "none"),
}

SETTINGS_SPEC: dict[str, Any] = {
    "type": "dict",
    "required": True,
    "options": {
        **{name: {"type": "int", "required": True} for name in _RANGES},
        **{name: {"type": "bool", "default": False} for name in ("reboot", "force", "allow_local")},
        **{name: {"type": "str"} for name in ("name", "failure_domain")},
        **{name: {"type": "str"} for name in ("health_command", "drain_command", "undrain_command")},
        "goal": {"type": "str", "required": True, "choices": ["tune", "revert", "compare"]},
        "persist": {"type": "raw"},
        "compare": {"type": "list", "elements": "str"},
    },
}


def checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    for name, (least, most) in _RANGES.items():
        if not least <= settings[name] <= most:
            raise FleetclockError(f"clocksource_{name} is {settings[name]}. It must be from {least} to {most}.")
    return {
        **settings,
        "persist": persist_method(settings["persist"]),
        "compare": [name.strip() for name in settings["compare"] or [] if name.strip()],
    }


def persist_method(value: object) -> str:
    method = None if value is None else _METHODS.get(str(value).lower())
    if method is None:
        raise FleetclockError(f"clocksource_persist is {value!r}. It must be cmdline, unit or none.")
    return method
