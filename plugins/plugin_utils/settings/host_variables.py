"""A host's variables, as a task would see them."""

from __future__ import annotations

from typing import Any, Callable, Mapping


class HostVariables:
    """Calling it with a name gives the templated value, or None if the variable is not set."""

    def __init__(self, host: str, raw: Mapping[str, Any], template: Callable[[Any], Any]) -> None:
        self.host, self.raw, self._template = host, raw, template

    def __call__(self, name: str) -> Any:
        value = self.raw.get(name)
        # Most values are plain, and the templar is slow.
        if value is None or isinstance(value, int) or (isinstance(value, str) and "{" not in value):
            return value
        return self._template(value)
