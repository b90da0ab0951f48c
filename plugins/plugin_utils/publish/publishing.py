"""Takes run folders to InfluxDB, one host file at a time. One bad file or batch does not hold up the rest."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Callable, Iterable, Iterator, Sequence

from ...module_utils.errors import FleetclockError
from ..findings.acceptance import accepted_in
from ..regressions.acknowledgements import Acknowledgement
from ..runs.host_file import parse_time
from ..runs.run_folder import RunFolder
from .points import host_lines, read_verdict, regression_lines, run_kind
from .writer import PointsRefused, batches


@dataclass
class Publication:
    runs: int = 0
    points: int = 0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def publish(
    runs: Iterable[RunFolder],
    write: Callable[[Sequence[bytes]], None],
    accepted: Sequence[Acknowledgement] | None = None,
) -> Publication:
    """Writes the runs' points. Raises FleetclockError as soon as the server cannot be written to at all.

    Without `accepted`, each run's own copy of the acknowledgements says which findings are.
    """
    outcome = Publication()
    twins = _Twins(outcome.warnings)
    for run in runs:
        outcome.runs += 1
        entries = _own_copy(run, outcome.problems) if accepted is None else accepted
        for batch in batches(_run_lines(run, entries, outcome.problems, twins)):
            try:
                write(batch)
            except PointsRefused as refusal:
                if refusal.outside:
                    how = "older than" if refusal.outside == "retention" else "outside"
                    _note(outcome.warnings, f"Run {run.id} is {how} the bucket's {refusal.outside}, and was left out.")
                else:
                    _note(outcome.problems, f"Points of run {run.id} were refused. {refusal}")
            else:
                outcome.points += len(batch)
    return outcome


class _Twins:
    """Notices two runs whose points fall on each other. Runs come in order of time, so it remembers one moment."""

    def __init__(self, warnings: list[str]) -> None:
        self._warnings = warnings
        self._moment = 0.0
        self._runs: dict[tuple[str, str], str] = {}

    def see(self, folder: str, moment: float, kind: str, host: str) -> None:
        if moment != self._moment:
            self._moment, self._runs = moment, {}
        first = self._runs.setdefault((kind, host), folder)
        if first != folder:
            _note(self._warnings, f"Runs {first} and {folder} share their start and a host: InfluxDB keeps the latter.")


def _own_copy(run: RunFolder, problems: list[str]) -> list[Acknowledgement]:
    try:
        return accepted_in(run)
    except FleetclockError as error:
        problems.append(str(error))
        return []


def _run_lines(
    run: RunFolder, accepted: Sequence[Acknowledgement], problems: list[str], twins: _Twins
) -> Iterator[str]:
    verdict = details = None
    try:
        verdict = read_verdict(run.path)
    except FleetclockError as error:
        problems.append(str(error))
    for record in run.hosts(problems):
        details = details or record["run"]
        if record["host"].get("pending"):
            # Another slice may still be measuring it, and its placeholder would overwrite that slice's point.
            continue
        twins.see(run.id, parse_time(details["started"]).timestamp(), run_kind(details), record["host"]["name"])
        yield from host_lines(record, verdict, accepted)
    if verdict and details:
        yield from regression_lines(details, verdict)


def _note(messages: list[str], message: str) -> None:
    if message not in messages:
        messages.append(message)
