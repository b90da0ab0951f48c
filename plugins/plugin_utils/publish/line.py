"""Turns names and values into a line that InfluxDB 1.x, 2.x and 3.x all store as given."""

from __future__ import annotations

import re
import sys
import zlib
from functools import lru_cache
from typing import Any, Mapping

from influxdb_client import Point, WritePrecision

# 3.x refuses a text over 64 KiB, and 1.x a series key over that.
MAX_FIELD_BYTES = 60_000
MAX_TAG_LENGTH = 256
EXACT = "exact_"

_RESERVED = frozenset(("time", "_time", "_field", "_measurement"))
# No tag holds a control character or a final backslash. The versions disagree on a backslash before a separator.
_UNFIT_FOR_TAG = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|\\(?=\\*(?:[ ,=]|\Z))")
_UNFIT_FOR_KEY = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff\\"]')


def line(measurement: str, tags: Mapping[str, object], fields: Mapping[str, object], microseconds: int) -> str:
    point = Point(measurement).time(microseconds * 1000, WritePrecision.NS)
    tag_keys = set()
    for name, value in tags.items():
        if value is not None:
            key, text = _key(name), str(value)
            tag_keys.add(key)
            point.tag(key, tag_text(text))
            if needs_exact_copy(text):
                point.field(EXACT + key, _field_value(text))
    for name, value in fields.items():
        key = _key(name)
        if key in tag_keys:
            # On 3.x a tag and a field cannot share a name.
            key += "_value"
        point.field(key, _field_value(value))
    return str(point.to_line_protocol())


@lru_cache(maxsize=4096)
def tag_text(text: str) -> str:
    """The text itself if a tag can hold it, or else a stand-in that is percent-encoded and shortened."""
    fit = _UNFIT_FOR_TAG.sub(_percent_encoded, text)
    return fit if len(fit) <= MAX_TAG_LENGTH else f"{fit[: MAX_TAG_LENGTH - 9]}~{fingerprint(text):08x}"


def needs_exact_copy(text: str) -> bool:
    # An empty tag is dropped, and 3.x reads two backslashes as one.
    return not text or "\\\\" in text or tag_text(text) != text


def fingerprint(text: str) -> int:
    return zlib.crc32(text.encode(errors="backslashreplace"))


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    key = tag_text(_UNFIT_FOR_KEY.sub(_percent_encoded, name))
    return f"{key}_value" if key in _RESERVED or not key else key


def _percent_encoded(match: re.Match[str]) -> str:
    return f"%{ord(match.group()):02X}"


def _field_value(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace")[:MAX_FIELD_BYTES].decode(errors="ignore")
    if isinstance(value, int) and not isinstance(value, bool):
        # A field keeps the type of its first value, and 30 may be 29.9 next week.
        return float(value) if abs(value) <= sys.float_info.max else None
    return value
