"""Judges a run against earlier ones, on the controller."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.libraries import require_library
from ..plugin_utils.recording.own_runs import newest_runs, only_pretended
from ..plugin_utils.regressions.summary import failure, terminal_text
from ..plugin_utils.runs.host_file import MEASURING_KINDS
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.text.printing import printable

if TYPE_CHECKING:
    from ..plugin_utils.regressions.check import Outcome

_WARNINGS_SHOWN = 20
_WORST_FIRST = ("fail", "inconclusive", "pass")


class Arguments(NamedTuple):
    results_dir: str
    run_id: str | None = None
    own_runs: bool = False
    baseline_run: str | None = None
    baseline_image: str | None = None
    acknowledgements: str | None = None
    strict: bool = False


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        require_library("ruptures")
        if arguments.own_runs and only_pretended():
            return {"skipped": True, "msg": "Check mode wrote no run to judge.", "runs": [], "failure": None}
        own = newest_runs(self.play_hosts, or_of_any=not arguments.run_id, kinds=MEASURING_KINDS)
        wanted: list[tuple[str, str | None]] = [(str(run.path.parent), run.id) for run in own if arguments.own_runs]
        outcomes = [self._judge(*run, arguments) for run in wanted or [(arguments.results_dir, arguments.run_id)]]
        outcomes.sort(key=lambda outcome: _WORST_FIRST.index(outcome.verdicts["verdict"]))
        runs = [{**outcome.verdicts["run"], "path": str(outcome.folder.path)} for outcome in outcomes]
        return {
            "run": runs[0],
            "runs": runs,
            "verdict": outcomes[0].verdicts["verdict"],
            "regressions": sum(len(outcome.verdicts["regressions"]) for outcome in outcomes),
            "failure": " ".join(filter(None, (failure(outcome.verdicts) for outcome in outcomes))) or None,
        }

    def _judge(self, results_dir: str, run_id: str | None, arguments: Arguments) -> Outcome:
        from ..plugin_utils.regressions.check import check
        from ..plugin_utils.report.outputs import write_outputs
        from ..plugin_utils.report.terminal import closing_lines

        accepted = checked_content(arguments.acknowledgements) if arguments.acknowledgements else None
        outcome = check(
            results_dir,
            run_id,
            baseline_run=arguments.baseline_run,
            baseline_image=arguments.baseline_image,
            acknowledgements=arguments.acknowledgements,
            strict=arguments.strict,
        )
        for warning in outcome.warnings[:_WARNINGS_SHOWN]:
            say(printable(f"Left out of the history: {warning}"))
        lines = [terminal_text(outcome.verdicts)]
        if not self.check_mode:
            outcome.write()
            if accepted is not None:
                keep_copy(outcome.folder, accepted)
            lines += closing_lines(write_outputs(outcome.folder))
        say_last("\n".join(lines))
        return outcome
