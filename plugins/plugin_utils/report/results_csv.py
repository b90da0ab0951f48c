"""results.csv: a row for each measurement, and one for each host that has none."""

from __future__ import annotations

import json
import zlib
from typing import Iterator

from ...module_utils.records.host_file import HostFile
from ..runs.host_file import current_clocksource
from ..runs.measurement import IDENTITY_FIELDS, figures, flatten, identity
from ..text.csv_text import csv_lines

_HOST_FIELDS = ("status", "platform", "instance_type", "instance_id", "image", "arch", "cpu_model", "kernel")
_LEADING = ("run_id", "started", "host", *_HOST_FIELDS, *IDENTITY_FIELDS, "path", "median_ns", "calls_per_second")


class ResultsCsv:
    """The columns are known only after the last host. Until then the rows wait packed, as there may be millions."""

    def __init__(self) -> None:
        self._columns = dict.fromkeys(_LEADING)
        self._packed: list[bytes] = []

    def add(self, record: HostFile) -> None:
        rows = list(_rows(record))
        for row in rows:
            self._columns.update(dict.fromkeys(row))
        cells = [list(map(row.get, self._columns)) for row in rows]
        self._packed.append(zlib.compress(json.dumps(cells).encode(), 1))

    def __iter__(self) -> Iterator[str]:
        yield csv_lines([self._columns])
        for packed in self._packed:
            yield csv_lines(
                row + [None] * (len(self._columns) - len(row)) for row in json.loads(zlib.decompress(packed))
            )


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
