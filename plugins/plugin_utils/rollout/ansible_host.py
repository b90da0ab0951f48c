"""A host of a rollout, reached through the connection of the task that is running."""

from __future__ import annotations

import os
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Iterator, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.userland import UnknownUserland, build_of
from ...module_utils.kernel import sysfs
from ...module_utils.shell.machine import ShellMachine
from ...module_utils.shell.protocol import NoShell
from ...module_utils.switching import failures
from ...module_utils.switching.answers import CounterCheck, StepResult
from ...module_utils.switching.commands import RETRY_PAUSE_SECONDS
from ...module_utils.switching.counter import UNCHECKED
from ...module_utils.switching.pending import BEAT, END, pulse_path
from ...module_utils.system.tree import Tree
from ..runtime.action import say
from ..runtime.host_action import HostAction
from ..runtime.module_failure import module_failure
from ..runtime.terminal import warn_about
from ..runtime.watchdog import Progress, in_background, watched
from ..settings.values import setting_of
from . import counter
from .rate import Reading
from .visit import Vanished

_CLOCK_READINGS = 3
# For the connection, Python's start and the boot files.
_SLACK_SECONDS = 300
_WAIT_REPORT_SECONDS = 60
_DOING = {
    "switch": "switching",
    "watch": "soaking",
    "confirm": "confirming",
    "roll_back": "going back",
    "give_back": "going back",
    "abandon": "going back",
    "prepare_boot": "preparing the reboot",
    "revert": "reverting",
    "run": "recording",
}
_DOING_WITH_COMMAND = {**_DOING, "prepare_boot": "draining", "run": "running your command"}


class AnsibleHost:
    def __init__(self, action: HostAction[Any]) -> None:
        self._action = action
        self._playbook_pid = os.getppid()
        self.name = action.host_name
        # The interpreter that Ansible discovered, which saves later tasks a round trip.
        self.discovered: dict[str, object] = {}

    def step(self, step: str, **arguments: Any) -> StepResult:
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        seconds = given.get("seconds", 0)
        if "command" in given:
            seconds += given.get("attempts", 1) * (given["timeout"] + RETRY_PAUSE_SECONDS)
        action, doing = self._action, (_DOING_WITH_COMMAND if "command" in given else _DOING).get(step, "checking")
        with action.progress_of_modules() as progress, self._reaching(doing, seconds, progress):
            result = action.run_module("clocksource_host", {"step": step, **given})
        self.discovered.update(result.get("ansible_facts") or {})
        if result.get("failed"):
            raise failures.BY_NAME.get(result.get("failure", ""), FleetclockError)(module_failure(result))
        return cast(StepResult, dict(result["outcome"]))

    def read_clock(self) -> Reading:
        """By a bare command, since a module takes too long to start. The quickest answer is the most exact."""
        readings = []
        for _attempt in range(_CLOCK_READINGS):
            asked = time.monotonic()
            answer = self._last_line("cat /proc/uptime")
            try:
                readings.append(Reading(asked, float(answer.split()[0]), time.monotonic()))
            except (IndexError, ValueError):
                raise FleetclockError(f"Cannot read the host's /proc/uptime: {answer}") from None
        return min(readings, key=lambda reading: reading.answered - reading.asked)

    def login_uid(self) -> int | None:
        answer = self._last_line("id -u")
        return int(answer) if answer.isdecimal() else None

    @contextmanager
    def pulse(self, token: str, every_seconds: float) -> Iterator[None]:
        over = threading.Event()

        def beat() -> None:
            while not over.wait(every_seconds) and not self._orphaned():
                self._action.ask_meanwhile(_add_to_pulse(token, BEAT), _SLACK_SECONDS)

        in_background(beat)
        try:
            yield
        finally:
            over.set()

    def end_switch(self, token: str) -> str:
        return self._last_line(f"cat {sysfs.Sysfs(Path('/')).current_path}; {_add_to_pulse(token, END)}")

    def reboot(self, seconds: int) -> None:
        # Ansible's action has two waits of that length, and runs two modules first.
        with self._reaching("rebooting", 2 * seconds + _SLACK_SECONDS):
            result = self._run_action("ansible.builtin.reboot", msg="Reboot by fleetclock", reboot_timeout=seconds)
        if result.get("failed"):
            raise (Vanished if result.get("rebooted") else FleetclockError)(f"The reboot failed: {result['msg']}.")

    def measure(self, source: str) -> None:
        action = self._action
        arguments = {
            "run": self._action.variable("timer_results_run"),
            "programs": self._action.variable("timer_bench_programs"),
            "source": source,
        }
        with action.without_own_become():
            result = self._run_action("fleetclock.timers.timer_measure", **arguments)
        if result.get("status") != "ok":
            kind = Vanished if result.get("status") == "unreachable" else FleetclockError
            raise kind(result.get("error") or result.get("msg"))

    def check_counter(self) -> CounterCheck:
        names = ("timer_bench_cache_dir", "timer_bench_max_workers")
        try:
            with self._reaching("checking", 0):
                build = build_of(Tree("/", ShellMachine(lambda script, _seconds: self._action.run_script(script))))
        except (NoShell, UnknownUserland) as error:
            return {"verdict": UNCHECKED, "summary": str(error)}
        return counter.gather_evidence(
            self, build, *(setting_of(name, self.name, self._action.variable) for name in names)
        )

    def is_controller(self, boot_id: str | None) -> str | None:
        if self._action.is_local:
            return "The connection is local"
        if boot_id and boot_id == Tree().boot_id():
            return "This host runs on the controller's own kernel"
        return None

    def wait(self, seconds: float, doing: str) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._end_if_orphaned()
            if left > _WAIT_REPORT_SECONDS / 2:
                say(f"{self.name}: {doing}, {left:.0f} s to go")
            time.sleep(min(left, max(_WAIT_REPORT_SECONDS, seconds / 10)))

    def warn(self, text: str) -> None:
        warn_about(self.name, text)

    def _last_line(self, command: str) -> str:
        with self._reaching("checking", 0):
            return self._action.last_line_of(command)

    def _run_action(self, name: str, /, **arguments: object) -> dict[str, Any]:
        self._end_if_orphaned()
        return self._action.run_action(name, **arguments)

    @contextmanager
    def _reaching(self, doing: str, work_seconds: float, progress: Progress | None = None) -> Iterator[None]:
        """A host whose clock has frozen may keep its connection open, and never answer."""
        self._end_if_orphaned()
        limit = work_seconds + _SLACK_SECONDS
        silent = f"it gave no answer within {limit:g} s, and is making no progress"
        try:
            with watched(
                partial(self._action.still, doing),
                limit=limit,
                otherwise=silent,
                progress=progress,
            ):
                yield
        except (AnsibleConnectionFailure, FleetclockError) as error:
            raise Vanished(f"The host is unreachable: {str(error).strip().rstrip('.')}.") from error
        except AnsibleError as error:
            raise FleetclockError(str(error).strip()) from error

    def _orphaned(self) -> bool:
        return os.getppid() != self._playbook_pid

    def _end_if_orphaned(self) -> None:
        """A worker can outlive an ansible-playbook that was killed. The next run expects it to have stopped."""
        if self._orphaned():
            os._exit(1)


def _add_to_pulse(token: str, sign: str) -> str:
    path = pulse_path(Path("/"), token)
    return f"if [ -f {path} ]; then printf '{sign}' >> {path}; fi"
