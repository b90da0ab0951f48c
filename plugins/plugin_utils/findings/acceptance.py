"""Findings that a team has accepted. A run keeps a copy of their file, so that it reads the same wherever it goes."""

from __future__ import annotations

from difflib import get_close_matches
from pathlib import Path
from typing import Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host import HostFacts, type_of
from ..regressions.acknowledgements import Acknowledgement, read_acknowledgements, read_with_content
from ..runs.files import write_atomically
from ..runs.run_folder import RunFolder
from .judging import meanings

COPY_NAME = "acknowledgements.yml"


def checked_content(file: str) -> bytes:
    path = Path(file).expanduser()
    entries, content = read_with_content(path)
    known = meanings()
    for entry in entries:
        if entry.finding and entry.finding not in known:
            close = get_close_matches(entry.finding, known, 1)
            fix = f"Did you mean {close[0]}?" if close else "docs/findings.md lists the ids."
            raise FleetclockError(
                f"Cannot use {path}: the entry at line {entry.line} names {entry.finding!r}, which is no finding. {fix}"
            )
    return content


def keep_copy(folder: RunFolder, content: bytes | None) -> None:
    """None takes away the copy that a resumed run had."""
    if content is None:
        (folder.path / COPY_NAME).unlink(missing_ok=True)
    else:
        write_atomically(folder.path / COPY_NAME, content)


def accepted_in(folder: RunFolder) -> list[Acknowledgement]:
    path = folder.path / COPY_NAME
    return [entry for entry in read_acknowledgements(path) if entry.finding] if path.exists() else []


def acceptance_of(finding_id: str, host: HostFacts, entries: Sequence[Acknowledgement]) -> Acknowledgement | None:
    """One that has ended is given only if no other covers the finding."""
    subject = {"host": host["name"], "instance_type": type_of(host), "image": host.get("image")}
    covering = (entry for entry in entries if entry.finding == finding_id and entry.covers(subject))
    return min(covering, key=lambda entry: entry.has_ended, default=None)


def is_accepted(finding_id: str, host: HostFacts, entries: Sequence[Acknowledgement]) -> bool:
    entry = acceptance_of(finding_id, host, entries)
    return entry is not None and not entry.has_ended
