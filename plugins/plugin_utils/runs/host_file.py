"""Making, adding to and reading one host's record of one run. Its types are in module_utils/records."""

from __future__ import annotations

import json
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, Dict, Mapping, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.kernel.masking import masked
from ...module_utils.records.host import STATUSES
from ...module_utils.records.host_file import SCHEMA, HostFile, Run, Sections
from ...module_utils.system.program_output import MASK, gist
from .shapes import shaped

CHANGE_KINDS = ("tune", "revert")
MEASURING_KINDS = ("benchmark", "compare", "qualify")
# A 192-CPU host with every source compared writes about 1 MB.
MAX_BYTES = 32 * 1024 * 1024
# Where a stored message quotes a command line, or a command's output. Release 0.1.0 masked too little of both.
_QUOTED_ARGUMENTS = (
    re.compile(r"(?<=would not take effect in ').*?(?='\. Close any open quote|'?\.?\Z)", re.DOTALL),
    re.compile(r"(?<=the running kernel's )root=\S*[^\s.]"),
)
_QUOTED_OUTPUT = re.compile(r"((?:exit status -?\d+|no answer in [\d.]+ s) \()(.*)(?=\)\.)", re.DOTALL)


class UnusableFile(FleetclockError):
    """The fault lies in one file, so a run's other files can still be read."""


class DamagedFile(UnusableFile):
    pass


def new_host_file(run: Run, name: str, *, status: str = "ok", error: str | None = None) -> HostFile:
    return {
        "schema": SCHEMA,
        "run": run.copy(),
        "host": {"name": name, "status": status, "error": error},
        "measurements": [],
        "skipped": [],
        "findings": [],
    }


def is_change(run: Run | None) -> bool:
    """Whether that run section is of a tune or a revert, which neither measures nor examines a host."""
    return run is not None and run.get("kind") in CHANGE_KINDS


def current_clocksource(record: Sections) -> str | None:
    return record["host"].get("clocksource", {}).get("current")


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc)


def is_ahead(started: str) -> bool:
    """Whether a run is dated in the future, by more than clocks and time zones explain."""
    return parse_time(started) > datetime.now(timezone.utc) + timedelta(days=1)


def place_in_time(started: str | None) -> float:
    """Returns a run's sort key. A run from the future sorts first, or it would stay the newest until that day."""
    if not started or is_ahead(started):
        return float("-inf")
    return parse_time(started).timestamp()


def read_host_file(path: Path) -> HostFile:
    """Reads and validates a host file. Raises UnusableFile, naming it, unless it holds all that readers rely on."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return _checked(path, json.loads(path.read_bytes()))
    except OSError as error:
        raise UnusableFile(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, RecursionError) as error:
        raise DamagedFile(f"{path} is damaged: {error}. Restore it from a copy, or remove it.") from error


def _checked(path: Path, content: object) -> HostFile:
    if not isinstance(content, dict):
        raise ValueError("it is not a map")
    schema = content.get("schema")
    if isinstance(schema, int) and schema > SCHEMA:
        raise UnusableFile(
            f"{path} has schema {schema}, and this release reads up to schema {SCHEMA}. Upgrade fleetclock."
        )
    record = shaped(HostFile, content)
    parse_time(record["run"]["started"])
    if recorded := record.get("change", {}).get("recorded"):
        parse_time(recorded)
    if record["host"]["status"] not in STATUSES:
        raise ValueError(f"host.status is none of {', '.join(STATUSES)}")
    record.setdefault("measurements", [])
    record.setdefault("skipped", [])
    record.setdefault("findings", [])
    _mask(record)
    return record


def _mask(record: HostFile) -> None:
    """Masks the record as it is read, so that an old run's report and points hold no more than a new one's."""
    host, boot, change = record["host"], record.get("audit", {}).get("next_boot", {}), record.get("change", {})
    if line := host.get("cmdline"):
        host["cmdline"] = masked(line)
    if error := host.get("error"):
        host["error"] = _masked_message(error)
    if problem := boot.get("problem"):
        boot["problem"] = _masked_message(problem)
    if note := change.get("note"):
        change["note"] = _masked_message(note)
    for finding in record["findings"]:
        if evidence := finding.get("evidence"):
            finding["evidence"] = _masked_message(evidence)


def _masked_message(text: str) -> str:
    for pattern in _QUOTED_ARGUMENTS:
        text = pattern.sub(lambda match: masked(match[0]), text)
    return _QUOTED_OUTPUT.sub(_masked_output, text)


def _masked_output(match: re.Match[str]) -> str:
    """Masks a command's quoted output. What was stored masked is left alone, with the sentences that follow it."""
    first = match[2].partition(").")[0]
    shown = gist(first)
    if shown and first.startswith(shown) and "\n+" not in match[2]:
        return match[0]
    return match[1] + (gist(match[2]) or MASK)


def merge_sections(into: Sections, sections: Sections) -> None:
    """Adds sections to a host's: lists grow and maps gain keys. What is known already stays."""
    record = cast(Dict[str, Any], into)
    for name, section in sections.items():
        if isinstance(section, list):
            known = record.setdefault(name, [])
            known.extend([row for row in section if name == "measurements" or row not in known])
        elif isinstance(section, Mapping):
            known = record.setdefault(name, {})
            known.update({key: value for key, value in section.items() if known.get(key) is None})
