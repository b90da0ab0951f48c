"""The regression check, from a results folder to its verdicts.

`history/` finds the runs, and `samples` reduces each host file to its costs. `judging/` decides which comparisons each
host and group gets, `comparing/` makes them, and `stats/` has their arithmetic. The rest stores and shows the verdicts.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

from ...module_utils.errors import FleetclockError
from ..runs.files import write_atomically
from ..runs.memory import without_cycle_collection
from ..runs.run_folder import RunFolder
from .acknowledgements import read_acknowledgements, set_aside
from .again import Suspect, combined, later_visits, suspects_of
from .history.archive import Archive
from .judging.judge import judge
from .junit import junit_xml
from .policy import DEFAULT_POLICY, Policy
from .published import Published
from .samples import ArchivedRun, Baseline, Sample
from .services import service_regressions
from .summary import causes_of
from .verdicts import FILE_NAME, JUNIT_NAME, SCHEMA, VerdictEntry, Verdicts


@dataclass(frozen=True)
class Outcome:
    folder: RunFolder
    verdicts: Verdicts
    groups: list[str]
    hosts: list[str]
    suspects: dict[str, Suspect]

    def junit(self, findings: Mapping[str, str] | None = None) -> str:
        return junit_xml(self.verdicts, groups=self.groups, hosts=self.hosts, findings=findings)

    def write(self) -> None:
        write_atomically(self.folder.path / FILE_NAME, json.dumps(self.verdicts, indent=1) + "\n")

    def write_junit(self, findings: Mapping[str, str]) -> None:
        write_atomically(self.folder.path / JUNIT_NAME, self.junit(findings))


@without_cycle_collection()
def check(
    results_dir: str,
    run_id: str | None = None,
    *,
    baseline_run: str | None = None,
    baseline_image: str | None = None,
    acknowledgements: str | None = None,
    strict: bool = False,
    policy: Policy = DEFAULT_POLICY,
    published: Published | None = None,
    keep: bool = False,
    may_be_absent: Callable[[Sequence[str], float], list[str]] = lambda _names, _percent: [],
) -> Outcome:
    """Judges a run against its history, or a baseline. With `keep`, it writes the summaries that are missing.

    `may_be_absent` gets the unreachable hosts and their share of the run, and gives those that are allowed to be.
    """
    if baseline_run and baseline_image:
        raise FleetclockError("Both timer_results_baseline_run and timer_results_baseline_image are set. Keep one.")
    accepted = read_acknowledgements(Path(acknowledgements).expanduser()) if acknowledgements else []
    archive = Archive(results_dir, run_id, published=published, keep=keep)
    run, history, unread_visits = archive.run, archive.history(), list[str]()
    visits = later_visits(archive.folder, unread_visits)
    for place, first in enumerate(run.samples):
        if first.name in visits:
            run.samples[place] = combined(first, visits[first.name])
    baseline = None
    if baseline_run:
        baseline = archive.baseline_run(baseline_run)
    elif baseline_image:
        baseline = archive.baseline_image(baseline_image)

    judgement = judge(run.samples, history, baseline, policy)
    of_services = service_regressions(archive.censuses(), baseline_image)
    regressions, acknowledged, unused = set_aside([*judgement.regressions, *of_services], accepted)
    unreachable = [host["name"] for host in run.failures if host["status"] == "unreachable"]
    absent = may_be_absent(unreachable, 100 * len(unreachable) / len(run.samples))
    inconclusive = [*_gaps(archive, baseline, set(absent)), *_lost_languages(run, history), *judgement.inconclusive]
    accused = {name for one in judgement.accusations for name in one.hosts}
    verdict = "inconclusive" if inconclusive or run.problems else "pass"
    verdicts: Verdicts = {
        "schema": SCHEMA,
        "run": {"id": run.record["id"], "started": run.record["started"], "kind": run.record.get("kind")},
        "verdict": "fail" if regressions else verdict,
        "strict": strict,
        "baseline": baseline.name if baseline else None,
        "hosts": len(judgement.hosts),
        "earlier_runs": len({sample.run for sample in history if sample.calls}),
        "causes": causes_of(regressions),
        "regressions": regressions,
        "acknowledged": acknowledged,
        "noted": judgement.noted,
        "inconclusive": inconclusive,
        "absent": absent,
        "unreadable": run.problems,
        "left_out": [*archive.left_out, *unread_visits],
        "measured_again": sorted(visits),
        "cleared": sorted(visits.keys() - accused),
        "unused_acknowledgements": [one.line for one in unused],
        "charts": judgement.charts(),
        "judged": archive.checksums,
    }
    still_open = set(map(id, (*regressions, *inconclusive)))
    suspects = suspects_of(one for one in judgement.accusations if id(one.entry) in still_open)
    return Outcome(archive.folder, verdicts, judgement.groups, judgement.hosts, suspects)


def _gaps(archive: Archive, baseline: Baseline | None, absent: set[str]) -> Iterator[VerdictEntry]:
    """What kept the run from being judged in full."""
    if not archive.run.has_figures:
        message = f"Run {archive.folder.id} has no measurements of a clocksource in use. Run the benchmark playbook."
        yield {"host": None, "kind": "not-measured", "message": message}
    if baseline and not baseline.samples:
        message = f"The baseline, {baseline.name}, is not in {archive.folder.path.parent}. Check its name."
        yield {"host": None, "kind": "no-baseline", "message": message}
    for host in (one for one in archive.run.failures if one["name"] not in absent):
        message = f"{host['name']}: {host['status']} ({host.get('error') or 'no reason was recorded'})."
        yield {"host": host["name"], "kind": "not-measured", "message": message}


def _lost_languages(run: ArchivedRun, history: Sequence[Sample]) -> Iterator[VerdictEntry]:
    """Names the hosts that skipped a language which they measured last time, as when a JVM has begun to crash."""
    last = {one.name: one for one in history if one.name in run.skips and one.calls}
    for host in (one for one in run.samples if one.name in last):
        lost = {call.language for call in last[host.name].calls} - {call.language for call in host.calls}
        for language in sorted(lost & run.skips[host.name].keys()):
            message = f"{host.name}: {language} was measured last time, and not now ({run.skips[host.name][language]})."
            yield {"host": host.name, "kind": "not-measured", "message": message}
