"""What a field's annotation says beside its type. A text describes the field, and a map goes into the JSON Schema.

Hosts never evaluate an annotation, so these may use what Python 3.8 lacks.
"""

from __future__ import annotations

from enum import Enum


class Presence(Enum):
    """What readers make of a field. To mypy most keys are optional, since a record is filled in by parts."""

    NEEDED = "a file without it is damaged"
    ALWAYS = "this release writes it, but readers do without"
    DETAIL = "whatever in it has another type is left out, and the rest of the file stands"


NEEDED, ALWAYS, DETAIL = Presence.NEEDED, Presence.ALWAYS, Presence.DETAIL
POSITIVE = {"exclusiveMinimum": 0}
SHARE = {"minimum": 0, "maximum": 1}


def one_of(*values: object) -> dict[str, object]:
    """Lists the values that this release writes. Readers must expect others from a later one."""
    return {"enum": list(values)}


def such_as(*values: object) -> dict[str, object]:
    return {"examples": list(values)}
