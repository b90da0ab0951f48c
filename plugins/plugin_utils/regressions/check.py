"""The regression check, from a results folder to its verdicts."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from ...module_utils.errors import FleetclockError
from ..runs.files import write_atomically
from ..runs.run_folder import RunFolder
from .acknowledgements import read_acknowledgements, set_aside
from .archive import Archive, ArchivedRun
from .judge import Baseline, judge
from .junit import junit_xml
from .verdicts import FILE_NAME, JUNIT_NAME, SCHEMA, Entry, Verdicts


@dataclass(frozen=True)
class Outcome:
    folder: RunFolder
    verdicts: Verdicts
    junit: str
    warnings: list[str]

    def write(self) -> None:
        write_atomically(self.folder.path / FILE_NAME, json.dumps(self.verdicts, indent=1) + "\n")
        write_atomically(self.folder.path / JUNIT_NAME, self.junit)


def check(
    results_dir: str,
    run_id: str | None = None,
    *,
    baseline_run: str | None = None,
    baseline_image: str | None = None,
    acknowledgements: str | None = None,
    strict: bool = False,
) -> Outcome:
    if baseline_run and baseline_image:
        raise FleetclockError("Both timer_results_baseline_run and timer_results_baseline_image are set. Keep one.")
    accepted = read_acknowledgements(Path(acknowledgements).expanduser()) if acknowledgements else []
    archive = Archive(results_dir, run_id)
    run, history = archive.run, archive.history()
    baseline = archive.baseline_run(baseline_run) if baseline_run else None
    baseline = archive.baseline_image(baseline_image) if baseline_image else baseline

    judgement = judge(run.samples, history, baseline)
    regressions, acknowledged, unused = set_aside(judgement.regressions, accepted)
    inconclusive = [*_gaps(run, baseline), *judgement.inconclusive]
    verdicts: Verdicts = {
        "schema": SCHEMA,
        "run": {"id": run.record["id"], "started": run.record["started"], "kind": run.record.get("kind")},
        "verdict": "fail" if regressions else "inconclusive" if inconclusive or run.problems else "pass",
        "strict": strict,
        "baseline": baseline.name if baseline else None,
        "hosts": len(judgement.hosts),
        "earlier_runs": len({sample.run for sample in history}),
        "regressions": regressions,
        "acknowledged": acknowledged,
        "inconclusive": inconclusive,
        "unreadable": run.problems,
        "unused_acknowledgements": [one.line for one in unused],
        "charts": judgement.charts(),
    }
    junit = junit_xml(verdicts, groups=judgement.groups, hosts=judgement.hosts)
    return Outcome(run.folder, verdicts, junit, archive.problems_elsewhere)


def _gaps(run: ArchivedRun, baseline: Baseline | None) -> Iterator[Entry]:
    """What kept the run from being judged in full."""
    if not run.has_figures:
        message = f"Run {run.folder.id} has no measurements of a clocksource in use. Run the benchmark playbook."
        yield {"host": None, "kind": "not-measured", "message": message}
    if baseline and not baseline.samples:
        message = f"The baseline, {baseline.name}, is not in {run.folder.path.parent}. Check its name."
        yield {"host": None, "kind": "no-baseline", "message": message}
    for host in run.failures:
        message = f"{host['name']}: {host['status']} ({host.get('error') or 'no reason was recorded'})."
        yield {"host": host["name"], "kind": "not-measured", "message": message}
