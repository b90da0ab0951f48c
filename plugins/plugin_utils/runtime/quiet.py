"""Ansible's default output, cut down to progress, warnings, diffs, failures and the summary."""

from __future__ import annotations

import time
from collections import Counter
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback.default import CallbackModule as Default

from ..commands import is_our_playbook
from ..text.formats import counted
from ..text.printing import printable, some
from ..text.progress import Progress
from .terminal import hold_back, take_held

# A failure with no more than these is told by its message alone.
_PLAIN = {"msg", "changed", "failed", "unreachable", "exception", "warnings", "deprecations", "skip_reason"}
_TOTALS = {"changed": "changed", "unreachable": "unreachable", "failed": "failures"}
_OURS = "fleetclock.timers."
_TURN = f"{_OURS}clocksource_change"
_VISITS = (
    _TURN,
    *(_OURS + name for name in ("timer_audit", "timer_measure", "timer_profile", "clocksource_image", "timer_watch")),
)


class QuietCallback(Default):
    def __init__(self) -> None:
        super().__init__()
        self._quiet, self._hosts = False, 0
        self._progress: Progress | None = None
        self._turns: Progress | None = None
        self._told: set[tuple[str, str]] = set()

    def v2_playbook_on_start(self, playbook: Any) -> None:
        self._quiet = not self._display.verbosity and is_our_playbook(Path(playbook._file_name))
        hold_back(self._quiet)
        super().v2_playbook_on_start(playbook)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        if self._quiet:
            self._play = play
            self._display.display(play.get_name().strip() + (" (check mode)" if play.check_mode else ""))
        else:
            super().v2_playbook_on_play_start(play)

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if not self._quiet:
            super().v2_playbook_on_task_start(task, is_conditional)
            return
        self._show_warnings()
        self._last_task_name = name = task.get_name(include_role_fqcn=False).rpartition(" : ")[2]
        self._progress = Progress(name, self._hosts, time.monotonic()) if task.action in _VISITS else None
        if task.action == _TURN and task.args["stage"] != "check":
            self._progress = self._turns if task.args["stage"] == "turn" else None

    def v2_runner_on_ok(self, result: Any) -> None:
        task, answer = _parts(result)
        if not self._quiet or (answer.get("changed") and task.action not in _VISITS):
            super().v2_runner_on_ok(result)
            return
        self._show_own_warnings(result)
        if "hosts" in answer:
            self._hosts = answer["hosts"]
        elif answer.get("due"):
            self._turns = Progress("Rollout", answer["due"], time.monotonic())
        # The end of a hold is a canary's second turn.
        if self._progress is not self._turns or answer.get("changed") or answer.get("status") != "ok":
            self._count(failed=answer.get("status", "ok") != "ok")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if ignore_errors or not self._told_briefly(result, "FAILED!", constants.COLOR_ERROR):
            super().v2_runner_on_failed(result, ignore_errors)
        self._count(failed=True)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        if not self._told_briefly(result, "UNREACHABLE!", constants.COLOR_UNREACHABLE):
            super().v2_runner_on_unreachable(result)
        self._count(failed=True)

    def v2_runner_on_skipped(self, result: Any) -> None:
        if not self._quiet:
            super().v2_runner_on_skipped(result)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self._quiet:
            super().v2_playbook_on_include(included_file)

    def v2_playbook_on_no_hosts_remaining(self) -> None:
        if not self._quiet:
            super().v2_playbook_on_no_hosts_remaining()

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if not self._quiet:
            super().v2_playbook_on_stats(stats)
            return
        self._show_warnings()
        summaries = [stats.summarize(host) for host in stats.processed]
        totals = Counter(label for one in summaries for label, key in _TOTALS.items() if one[key])
        recap = " ".join(f"{label}={totals[label]}" for label in _TOTALS)
        self._display.display(f"{counted(len(summaries), 'host')}: {recap}")
        for text in take_held("last"):
            self._display.display(text)

    def _count(self, *, failed: bool) -> None:
        if self._quiet and self._progress and (line := self._progress.count(time.monotonic(), failed=failed)):
            self._display.display(printable(line))

    def _told_briefly(self, result: Any, word: str, colour: str) -> bool:
        """Our own failures are one message, written for the operator. Any other is shown as Ansible shows it."""
        task, answer = _parts(result)
        ours = task.action.startswith(_OURS) or task.action == "ansible.builtin.fail"
        more = [key for key in answer if key not in _PLAIN and not key.startswith("_")]
        if not (self._quiet and ours and isinstance(answer.get("msg"), str)) or more:
            return False
        self._show_own_warnings(result)
        host, message = self.host_label(result), "\n".join(map(printable, answer["msg"].strip().splitlines()))
        # Where Ansible itself fails a rollout's task, the verdict has the same words.
        if (host, message) not in self._told:
            self._told.add((host, message))
            stderr = self.get_option("display_failed_stderr")
            self._display.display(f"fatal: [{printable(host)}]: {word} {message}", color=colour, stderr=stderr)
        return True

    def _show_own_warnings(self, result: Any) -> None:
        self._handle_warnings(_parts(result)[1])

    def _show_warnings(self) -> None:
        for text, hosts in take_held("warnings").items():
            self._display.warning(printable(f"{some(sorted(hosts))}: {text}"))


def _parts(result: Any) -> tuple[Any, dict[str, Any]]:
    """Ansible made these names public in 2.19."""
    return (result.task, result.result) if hasattr(result, "task") else (result._task, result._result)
