"""Judges a run against earlier ones, on the controller."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.libraries import require_library
from ..plugin_utils.regressions.summary import failure, terminal_text
from ..plugin_utils.runtime.action import ControllerAction, say

_WARNINGS_SHOWN = 20


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "results_dir": {"type": "str", "required": True},
        "run_id": {"type": "str"},
        "baseline_run": {"type": "str"},
        "baseline_image": {"type": "str"},
        "acknowledgements": {"type": "str"},
        "strict": {"type": "bool", "default": False},
    }

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        require_library("ruptures")
        from ..plugin_utils.regressions.check import check
        from ..plugin_utils.report.outputs import write_outputs

        outcome = check(**arguments)
        verdicts, folder = outcome.verdicts, outcome.folder
        say(terminal_text(verdicts))
        if not self._task.check_mode:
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
