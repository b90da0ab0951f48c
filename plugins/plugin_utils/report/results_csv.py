"""results.csv: a row for each measurement, and one for each host that has none."""

from __future__ import annotations

import csv
import io
from typing import Any, Iterable, Iterator

from ...module_utils.records.host_file import HostFile
from ..runs.host_file import current_clocksource
from ..runs.measurement import IDENTITY_FIELDS, figures, flatten, identity

_HOST_FIELDS = ("status", "platform", "instance_type", "instance_id", "image", "arch", "cpu_model", "kernel")
_LEADING = ("run_id", "started", "host", *_HOST_FIELDS, *IDENTITY_FIELDS, "path", "median_ns", "calls_per_second")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def render_csv(records: Iterable[HostFile]) -> str:
    rows = [row for record in records for row in _rows(record)]
    columns = dict.fromkeys(_LEADING)
    for row in rows:
        columns.update(dict.fromkeys(row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _rows(record: HostFile) -> Iterator[dict[str, object]]:
    run, host = record["run"], record["host"]
    shared = {
        "run_id": run["id"],
        "started": run["started"],
        "host": host["name"],
        **{name: host.get(name) for name in _HOST_FIELDS},
        **{f"label_{name}": value for name, value in (run.get("labels") or {}).items()},
        **({"error": host["error"]} if host.get("error") else {}),
        **flatten({"change": record.get("change")}),
    }
    for measurement in record["measurements"]:
        yield {**figures(measurement), **identity(measurement), **shared}
    if not record["measurements"]:
        yield {**shared, "clocksource": current_clocksource(record)}


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
