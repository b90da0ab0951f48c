"""The sources that a comparison failed on, or left out."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...module_utils.kernel.sources import KNOWN_SOURCES
from ...module_utils.records.host import offered_by
from ...module_utils.records.host_file import HostFile

_ON_SOURCE = re.compile(r"On ([\w.-]+), ")


class Gap(NamedTuple):
    failed: bool
    reason: str

    @property
    def word(self) -> str:
        return "failed" if self.failed else "skipped"


def failed_source(record: HostFile) -> str | None:
    """A comparison begins its error with the source that it was measuring."""
    named = _ON_SOURCE.match(record["host"].get("error") or "")
    return named[1] if named and is_source(record, named[1]) else None


def source_gaps(record: HostFile) -> dict[str, Gap]:
    gaps = {row["what"]: Gap(False, row["reason"]) for row in record["skipped"] if is_source(record, row["what"])}
    if failed := failed_source(record):
        gaps[failed] = Gap(True, record["host"]["error"] or "")
    return dict(sorted(gaps.items(), key=lambda item: not item[1].failed))


def is_source(record: HostFile, name: str) -> bool:
    """`skipped` also names languages and single calls."""
    return name in KNOWN_SOURCES or name in offered_by(record["host"])
