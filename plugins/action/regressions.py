"""Judges a run against earlier ones, on the controller."""

from __future__ import annotations

from typing import NamedTuple

from ..plugin_utils.libraries import require_library
from ..plugin_utils.regressions.summary import failure, terminal_text
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say

_WARNINGS_SHOWN = 20


class Arguments(NamedTuple):
    results_dir: str
    run_id: str | None = None
    baseline_run: str | None = None
    baseline_image: str | None = None
    acknowledgements: str | None = None
    strict: bool = False


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        require_library("ruptures")
        from ..plugin_utils.regressions.check import check
        from ..plugin_utils.report.outputs import write_outputs

        outcome = check(**arguments._asdict())
        verdicts, folder = outcome.verdicts, outcome.folder
        say(terminal_text(verdicts))
        if not self.check_mode:
            outcome.write()
            write_outputs(folder)
            say(f"Report: {folder.path / 'report.html'}")
        for warning in outcome.warnings[:_WARNINGS_SHOWN]:
            say(f"Left out of the history: {warning}")
        return {
            "run": {**verdicts["run"], "path": str(folder.path)},
            "verdict": verdicts["verdict"],
            "regressions": len(verdicts["regressions"]),
            "failure": failure(verdicts),
        }
