"""A run's regressions, host by host, in the shape of findings."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from typing import Iterable

from ...module_utils.records.host_file import FindingRecord, HostFile
from ...module_utils.records.measurement import is_single
from ..regressions.verdicts import Entry
from ..runs.headline import own_rows

ID = "regression"
_EXAMPLE = re.compile(r" \(([^()]* ns[^()]*)\)")
_FIX = "Look at what else changed, and audit or measure it again. If it is intended, add it to the acknowledgements."


class Regressed:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._of_host: dict[str, list[Entry]] = defaultdict(list)
        self._of_group: dict[tuple[str | None, ...], list[Entry]] = defaultdict(list)
        for entry in entries:
            if name := entry.get("host"):
                self._of_host[name].append(entry)
            else:
                self._of_group[entry.get("instance_type"), entry.get("cpu_model"), entry.get("image")].append(entry)

    def findings(self, record: HostFile) -> list[FindingRecord]:
        """Its own. A host that has none, as one without a past, may have its share in its group's."""
        host = record["host"]
        group = (host.get("instance_type") or None, host.get("cpu_model") or None, host.get("image") or None)
        shared = (entry for entry in self._of_group.get(group, ()) if _has_share(record, entry))
        return [_finding(entry) for entry in self._of_host.get(host["name"]) or shared]


def _has_share(record: HostFile, entry: Entry) -> bool:
    """A group is judged by its median, so some of its hosts may be as fast as ever."""
    rows, before, after = own_rows(record), entry.get("before_ns"), entry.get("after_ns")
    alone = [row for row in rows if row["benchmark"] == entry.get("benchmark") and is_single(row)]
    if before and after and alone and "scaling" not in entry["message"]:
        return alone[0]["ns_per_call"]["median"] > math.sqrt(before * after)
    return bool(rows)


def _finding(entry: Entry) -> FindingRecord:
    name, message = entry.get("host"), entry["message"]
    example = _EXAMPLE.search(message)
    text = _EXAMPLE.sub("", message).removeprefix(f"{name}: " if name else "")
    return {
        "id": ID,
        "severity": "warning",
        "message": f"It has regressed: {text}" if name else f"It has regressed with its group, {text}",
        "evidence": f"{example[1]}." if example else "",
        "fix": _FIX,
    }
