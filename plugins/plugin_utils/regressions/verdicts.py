"""regressions.json. The report reads it too, so nothing here needs the statistics libraries."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, TypedDict

from ...module_utils.errors import FleetclockError
from ...module_utils.records.notes import DETAIL, NEEDED
from ..runs.run_folder import RunFolder
from ..runs.shapes import shaped
from ..text.formats import counted

SCHEMA = 1
FILE_NAME = "regressions.json"
JUNIT_NAME = "regressions.xml"
KINDS = ("history", "peers", "group", "baseline", "clocksource", "syscall", "scaling", "service")
# 10,000 hosts that have each regressed in three ways write about 25 MB.
MAX_BYTES = 256 * 1024 * 1024


class FactChange(TypedDict, total=False):
    what: str
    before: str
    after: str


class VerdictEntry(TypedDict, total=False):
    """A regression, or what left a question open."""

    # Null for a whole group, or the whole run.
    host: str | None
    kind: Annotated[str, NEEDED]
    message: Annotated[str, NEEDED]
    group: str
    instance_type: str | None
    cpu_model: str | None
    image: str | None
    subject: str
    service: str
    ratio: float | None
    benchmark: str | None
    before_ns: float | None
    after_ns: float | None
    first_bad_run: str | None
    first_bad_started: str | None
    changes: Annotated[list[FactChange], DETAIL]
    # Those that have a share in a group's regression.
    hosts: Annotated[list[str], DETAIL]
    # Why it was acknowledged, or is only noted.
    reason: str


class Cause(TypedDict):
    """Regressions that have one cause."""

    message: str
    kinds: list[str]
    count: int
    hosts: list[str]


class ChartPoint(TypedDict):
    run: str
    started: str
    ns: float


class Chart(TypedDict):
    title: str
    benchmark: str
    before_ns: float
    first_bad_run: str | None
    points: list[ChartPoint]


class Verdicts(TypedDict, total=False):
    schema: int
    # Its id, started and kind.
    run: dict[str, str | None]
    verdict: str
    strict: bool
    baseline: str | None
    hosts: int
    earlier_runs: int
    regressions: Annotated[list[VerdictEntry], NEEDED]
    causes: list[Cause]
    acknowledged: list[VerdictEntry]
    # Slowdowns that the operator's settings do not fail.
    noted: list[VerdictEntry]
    inconclusive: list[VerdictEntry]
    # Unreachable hosts that timer_results_max_unreachable_percent allows. They were not judged.
    absent: list[str]
    unreadable: list[str]
    # What could not serve as history.
    left_out: list[str]
    # The hosts that were visited again, and those of them that had been slower in their first visit only.
    measured_again: list[str]
    cleared: list[str]
    # The checksum of each host file as it was judged.
    judged: dict[str, int]
    # Not stored: the files that have been added or changed since.
    unjudged: list[str]
    # Their line numbers.
    unused_acknowledgements: list[int]
    charts: list[Chart]


def read_verdicts(run_path: Path) -> Verdicts | None:
    """Reads a run's verdicts, or None if it has not been checked. The three lists of entries are always there."""
    path = run_path / FILE_NAME
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return _up_to_date(_completed(path, json.loads(path.read_bytes())), RunFolder(run_path))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FleetclockError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, RecursionError) as error:
        raise FleetclockError(f"{path} is damaged: {error}. The regressions playbook writes it again.") from error


def _up_to_date(verdicts: Verdicts, folder: RunFolder) -> Verdicts:
    """Marks the hosts that a late slice or a resume has brought, of which the verdict says nothing."""
    judged = verdicts.get("judged")
    late = {name for name, checksum in folder.checksums().items() if judged.get(name) != checksum} if judged else ()
    if late:
        verdicts["unjudged"] = sorted(late)
        still = [one for one in verdicts["inconclusive"] if folder.host_path(one.get("host") or "").name not in late]
        message = f"Not judged yet: {counted(len(late), 'host')} that came later. Run the regressions playbook again."
        verdicts["inconclusive"] = [{"host": None, "kind": "not-judged", "message": message}, *still]
        verdicts["verdict"] = "fail" if verdicts["regressions"] else "inconclusive"
    return verdicts


def _completed(path: Path, content: object) -> Verdicts:
    if not isinstance(content, dict):
        raise ValueError("it is not a map")
    schema = content.get("schema", SCHEMA)
    if isinstance(schema, int) and schema > SCHEMA:
        raise FleetclockError(
            f"{path} has schema {schema}, and this release reads up to schema {SCHEMA}. Upgrade fleetclock."
        )
    verdicts = shaped(Verdicts, content)
    verdicts.setdefault("acknowledged", [])
    verdicts.setdefault("inconclusive", [])
    if "verdict" not in verdicts:
        verdicts["verdict"] = "fail" if verdicts["regressions"] else "pass"
    return verdicts
