"""The file in which a team lists the regressions and findings that it has accepted."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime, timezone
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Mapping, Sequence

import yaml

from ...module_utils.errors import FleetclockError
from .verdicts import KINDS, VerdictEntry

MAX_BYTES = 1024 * 1024
_NARROWING = ("host", "instance_type", "image", "service", "first_bad_run")
_OF_REGRESSIONS = ("first_bad_run", "kind", "subject")
_KEYS = (*_NARROWING, "kind", "subject", "finding", "until", "reason")
_LIST_KEY = "acknowledged"
# Editors and chat tools put these where a space was typed.
_ODD_SPACES = re.compile("[\u00a0\u2007\u202f]")


@dataclass(frozen=True)
class Acknowledgement:
    line: int
    reason: str
    conditions: Mapping[str, str]
    # The id of the finding that it accepts. Without one, it accepts regressions.
    finding: str | None = None
    # Its last day, in UTC.
    until: date | None = None

    @property
    def has_ended(self) -> bool:
        return self.until is not None and self.until < datetime.now(timezone.utc).date()

    def covers(self, subject: Mapping[str, object]) -> bool:
        return all(_matches(subject.get(name), pattern) for name, pattern in self.conditions.items())


def read_acknowledgements(path: Path) -> list[Acknowledgement]:
    return read_with_content(path)[0]


def read_with_content(path: Path) -> tuple[list[Acknowledgement], bytes]:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB. Remove old entries")
        return parse_acknowledgements(content), content
    except OSError as error:
        raise FleetclockError(
            f"Cannot read {path}: {error.strerror}. Correct timer_results_acknowledgements, or leave it out."
        ) from error
    except ValueError as error:
        raise FleetclockError(f"Cannot use {path}: {error}.") from error


def read_stored_copy(path: Path) -> list[Acknowledgement]:
    """Reads a run's own copy. Version 1 of the run folder also stored UTF-16, and `id` for `finding`."""
    try:
        nodes = [node for document in yaml.compose_all(_as_text(path), yaml.BaseLoader) for node in _items(document)]
        for node in nodes:
            for key, _value in node.value:
                if key.value.lower() == "id":
                    key.value = "finding"
        return [_acknowledgement(node) for node in nodes]
    except (OSError, ValueError, TypeError, AttributeError, yaml.YAMLError) as error:
        raise FleetclockError(f"Cannot use {path}: {error}. Restore it from a backup, or delete it.") from error


def _as_text(path: Path) -> str:
    # YAML's reader knows a file's encoding by its first bytes.
    reader = yaml.reader.Reader(path.read_bytes())
    return _ODD_SPACES.sub(" ", reader.buffer.rstrip("\0"))


def parse_acknowledgements(content: bytes) -> list[Acknowledgement]:
    """Parses the file from YAML's nodes: they know their line, and an image named 2026.10 stays text."""
    try:
        text = _ODD_SPACES.sub(" ", content.decode("utf-8-sig"))
        documents = list(yaml.compose_all(text, Loader=yaml.BaseLoader))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8. Save the file as UTF-8") from error
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1} is" if mark else "it is"
        raise ValueError(
            f"{where} not valid YAML ({getattr(error, 'problem', None) or 'it holds what text should not'}). "
            "Indent with spaces, and quote a value that has a colon or starts with *"
        ) from error
    return [_acknowledgement(node) for document in documents for node in _items(document)]


def set_aside(
    regressions: Sequence[VerdictEntry], acknowledgements: Sequence[Acknowledgement]
) -> tuple[list[VerdictEntry], list[VerdictEntry], list[Acknowledgement]]:
    """The regressions that stand, those that are accepted, and the acknowledgements that matched none."""
    standing: list[VerdictEntry] = []
    accepted: list[VerdictEntry] = []
    used: set[int] = set()
    acknowledgements = [one for one in acknowledgements if not one.finding]
    for regression in regressions:
        # It may name the image that brought the slowdown, or the one that the hosts run by now.
        brought_by = [one.get("after") for one in regression.get("changes", ()) if one.get("what") == "image"]
        subjects = [{**regression, "image": image} for image in (regression.get("image"), *brought_by)]
        covering = [one for one in acknowledgements if any(map(one.covers, subjects)) and not one.has_ended]
        used.update(map(id, covering))
        if covering:
            accepted.append({**regression, "reason": covering[0].reason})
        else:
            standing.append(regression)
    return standing, accepted, [one for one in acknowledgements if id(one) not in used]


def _items(node: Any) -> list[Any]:
    if isinstance(node, yaml.MappingNode) and [name.value for name, _value in node.value] == [_LIST_KEY]:
        node = node.value[0][1]
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    if node.value == "":
        return []
    raise ValueError(f"line {_line(node)} should start a list. Begin each entry with '- ', as in '- host: db1'")


def _acknowledgement(node: Any) -> Acknowledgement:
    fields, entry = _fields(node), f"the entry at line {_line(node)}"
    reason, finding, until = (fields.pop(name, "") for name in ("reason", "finding", "until"))
    if not reason:
        raise ValueError(f"{entry} has no reason. Say why the change is accepted")
    if not fields.keys() & set(_NARROWING):
        raise ValueError(f"{entry} would match the whole fleet. Add {_either(_NARROWING)}")
    for name in _OF_REGRESSIONS:
        if finding and name in fields:
            raise ValueError(f"{entry} names a finding, but {name} is for regressions. Drop one")
    if "kind" in fields:
        fields["kind"] = fields["kind"].lower()
        if fields["kind"] not in KINDS:
            raise ValueError(f"{entry} has the kind {fields['kind']!r}. Use {_either(KINDS)}")
    try:
        last_day = date.fromisoformat(until) if until else None
    except ValueError:
        raise ValueError(f"{entry} ends on {until!r}. Write the day as in 2027-03-31") from None
    return Acknowledgement(_line(node), reason, fields, finding.lower() or None, last_day)


def _fields(node: Any) -> dict[str, str]:
    if not isinstance(node, yaml.MappingNode):
        raise ValueError(f"the entry at line {_line(node)} should be pairs such as 'host: db1' and 'reason: ...'")
    fields: dict[str, str] = {}
    for key, value in node.value:
        name = re.sub(r"[ -]", "_", key.value.lower()) if isinstance(key, yaml.ScalarNode) else "?"
        if name not in _KEYS:
            raise ValueError(f"line {_line(key)} has the key {name!r}. Use {_either(_KEYS)}")
        if name in fields:
            raise ValueError(f"line {_line(key)} repeats {name}. Begin a new entry with '- '")
        if not isinstance(value, yaml.ScalarNode) or not value.value.strip():
            raise ValueError(f"{name} at line {_line(key)} needs one value. Write an entry for each, or use *")
        fields[name] = value.value.strip()
        if name != "reason" and fields[name][0] in "\u201c\u201d\u2018\u2019":
            raise ValueError(f"{name} at line {_line(key)} is in curly quotes. Use straight ones")
    return fields


def _matches(value: object, pattern: str) -> bool:
    # Brackets are part of some host names, so only * and ? are special.
    return isinstance(value, str) and fnmatchcase(value, pattern.replace("[", "[[]"))


def _line(node: Any) -> int:
    return int(node.start_mark.line) + 1


def _either(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"
