"""os-release, and the other files in which an image names itself."""

from __future__ import annotations

import re
from typing import Callable

_ASSIGNMENT = re.compile(r"""^\ufeff?[ \t]*(\w+)[ \t]*[=:][ \t]*(["']?)(.*?)\2[ \t\r]*$""", re.MULTILINE)


def os_release(read: Callable[[str], str | None]) -> dict[str, str]:
    """Reads os-release. `read` gives the text of a path in the system that is asked about."""
    return assignments(read("/etc/os-release")) or assignments(read("/usr/lib/os-release"))


def assignments(text: str | None) -> dict[str, str]:
    """Parses the NAME=value or `name: value` lines."""
    return {key: value for key, _quote, value in _ASSIGNMENT.findall(text or "")}
