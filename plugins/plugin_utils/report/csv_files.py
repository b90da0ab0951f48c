"""results.csv, findings.csv and services.csv, which a spreadsheet can open safely."""

from __future__ import annotations

import csv
import io
import zlib
from functools import lru_cache
from math import isfinite
from typing import Any, Iterable, Iterator, Mapping, Sequence

from ...module_utils.records.host_file import HostFile
from ..collection import require_library
from ..runs.host_file import current_clocksource
from ..runs.measurement import IDENTITY_FIELDS, flat_name, scalar
from .fleet import FleetView, HostView

_HOST_FIELDS = ("status", "platform", "instance_type", "instance_id", "image", "arch", "cpu_model", "kernel")
_LEADING = ("run_id", "started", "host", *_HOST_FIELDS, *IDENTITY_FIELDS, "path", "median_ns", "calls_per_second")
_OF_HOST = ("host", "status", "todo", "instance_type", "image", "clocksource", "path", "cost_ns")
_OF_ADVICE = ("advice", "advised_clocksource", "advice_rule", "advice_reasons")
_OF_FINDING = ("finding", "severity", "message", "evidence", "fix", "accepted", "accepted_until")
_OF_INVENTORY = ("declared_clocksource", "declared_state")
_OF_SERVICE = ("service", "programs", "clocks", "calls_per_second", "margin", "cores", "cause", "file", "remedy")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# No text has this byte in UTF-8.
_ROW_END = b"\xff"
# Each field's column by its name. For a nested map, its own places, under its name in a tuple.
_Places = dict[str | tuple[str], Any]


class ResultsCsv:
    """A row for each measurement, and one for each host that has none. The columns are known only after the last host.
    Until then the rows wait packed, as there may be millions.

    Numbers are most of the file, and msgspec writes them far faster than csv does. A row is thus a JSON list
    without its brackets, in which each text is put as csv has quoted it.
    """

    def __init__(self) -> None:
        msgspec = require_library("msgspec")
        self._encode, self._raw = msgspec.json.encode, msgspec.Raw
        self._cell = lru_cache(maxsize=4096)(self._quoted)
        self._columns = {name: place for place, name in enumerate(_LEADING)}
        self._places: _Places = {}
        # Each host's rows, and the number of columns that they have.
        self._packed: list[tuple[bytes, int]] = []

    def add(self, record: HostFile) -> None:
        host = _of_host(record)
        try:
            lines = self._lines(host, record["measurements"])
        except KeyError:
            for fields in (host, *record["measurements"]):
                self._add_columns(fields, self._places)
            lines = self._lines(host, record["measurements"])
        self._packed.append((zlib.compress(_ROW_END.join([*lines, b""]), 1), len(self._columns)))

    def __iter__(self) -> Iterator[str]:
        yield csv_lines([self._columns])
        for packed, width in self._packed:
            ending = b"," * (len(self._columns) - width) + b"\r\n"
            yield zlib.decompress(packed).replace(_ROW_END, ending).decode()

    def _lines(self, host: Mapping[str, object], measurements: Sequence[Mapping[str, object]]) -> list[bytes]:
        """A host's rows. Raises KeyError for a field that has no column yet."""
        shared = [self._raw()] * len(self._columns)
        self._fill(shared, host, self._places)
        lines = []
        for measurement in measurements or [{}]:
            row = shared.copy()
            self._fill(row, measurement, self._places)
            lines.append(self._encode(row)[1:-1])
        return lines

    def _fill(self, row: list[object], fields: Mapping[str, Any], places: _Places) -> None:
        # A large run brings ten million values here, so the commonest types come first.
        for name, value in fields.items():
            kind = type(value)
            if (kind is float and isfinite(value)) or kind is int:
                row[places[name]] = value
            elif kind is str:
                row[places[name]] = self._cell(value)
            elif kind is dict:
                self._fill(row, value, places[name,])
            elif (other := scalar(value)) is not None:
                row[places[name]] = self._cell(str(other))

    def _add_columns(self, fields: Mapping[str, object], places: _Places, *above: str) -> None:
        for name, value in fields.items():
            if isinstance(value, dict):
                self._add_columns(value, places.setdefault((name,), {}), *above, name)
            elif scalar(value) is not None:
                places[name] = self._columns.setdefault(flat_name(*above, name), len(self._columns))

    def _quoted(self, text: str) -> object:
        line = csv_lines([[text]]) if text else ""
        return self._raw(line.removesuffix("\r\n").encode("utf-8", "backslashreplace"))


def _of_host(record: HostFile) -> dict[str, object]:
    run, host = record["run"], record["host"]
    shared: dict[str, object] = {
        "run_id": run["id"],
        "started": run["started"],
        "host": host["name"],
        **{name: host.get(name) for name in _HOST_FIELDS},
        "label": run.get("labels"),
        "host_label": host.get("labels"),
    }
    if host.get("error"):
        shared["error"] = host["error"]
    shared["change"] = record.get("change")
    if not record["measurements"]:
        shared["clocksource"] = current_clocksource(record)
    return shared


def findings_csv(fleet: FleetView) -> Iterator[str]:
    """A row for each finding, and one for each host that has none."""
    yield csv_lines([("run_id", *_OF_HOST, *_OF_ADVICE, *_OF_FINDING, "error", *_OF_INVENTORY)])
    for host in sorted(fleet.hosts, key=lambda host: host.name):
        facts, advice = host.facts, host.advice
        named = [fleet.folder.id, host.name, facts["status"], host.todo, facts.get("instance_type"), facts.get("image")]
        measured = [host.clocksource, host.path, host.cost]
        advised: list[str | None] = [None] * len(_OF_ADVICE)
        if advice:
            advised = [advice.action, advice.clocksource, advice.rule, " ".join(advice.reasons)]
        declared = facts.get("declared", {})
        last = [facts.get("error"), declared.get("clocksource"), declared.get("state")]
        yield csv_lines([*named, *measured, *advised, *cells, *last] for cells in _finding_cells(host))


def services_csv(fleet: FleetView) -> Iterator[str]:
    """A row for each service of each host, with the hosts that gain most by a tune first."""
    labels = sorted({name for host in fleet.hosts for name in host.labels})
    yield csv_lines([("host", "clocksource", *_OF_SERVICE, "tunable_cores", *(f"host_label_{one}" for one in labels))])
    for host in sorted(fleet.hosts, key=lambda host: (-host.tunable_cores, host.name)):
        for row in host.services:
            tunable = row.get("cores_regained") if host.gains_by_tune else 0
            figures = [scalar(row.get(name)) for name in _OF_SERVICE]
            yield csv_lines([[host.name, host.clocksource, *figures, tunable, *map(host.labels.get, labels)]])


def _finding_cells(host: HostView) -> list[list[object]]:
    names = ("id", "severity", "message", "evidence", "fix")
    rows = [[*map(found.get, names), None, None] for found in host.findings]
    rows += [[*map(found.get, names), entry.reason, entry.until] for found, entry in host.accepted]
    return rows or [[None] * len(_OF_FINDING)]


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    """Puts an apostrophe before text that starts like a formula, which a spreadsheet would run."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
