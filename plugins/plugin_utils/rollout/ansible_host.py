"""A host of a rollout, reached through the connection of the task that is running."""

from __future__ import annotations

import fcntl
import json
import os
import threading
import time
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Callable, Iterator, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetclockError
from ...module_utils.facts.userland import UnknownUserland, build_of
from ...module_utils.kernel import sysfs
from ...module_utils.switching.answers import FAILURES_BY_NAME, CounterCheck, StepRequest, StepResult
from ...module_utils.switching.commands import RETRY_PAUSE_SECONDS, Command
from ...module_utils.switching.counter import UNCHECKED
from ...module_utils.switching.pending import BEAT, END, pulse_path
from ...module_utils.system.tree import Tree
from ..runtime.action import say
from ..runtime.host_action import HostAction
from ..runtime.scratch import Scratch
from ..runtime.terminal import warn_about
from ..runtime.watchdog import Progress, in_background, limited
from ..settings.values import setting_of
from ..shell.machine import ShellMachine
from ..shell.protocol import NoShell
from ..text.printing import printable
from . import counter
from .ledger import host_digest
from .rate import Reading
from .step_script import read_printed, step_script
from .timing import Cost
from .visit import Vanished

_CLOCK_READINGS = 3
# For the connection, Python's start and the boot files.
_SLACK_SECONDS = 300
_WAIT_REPORT_SECONDS = 60
_DOING = {
    "switch": "switching",
    "soak": "soaking",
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
    def __init__(self, action: HostAction[Any], ledger_folder: Path) -> None:
        self._action, self._ledger_folder = action, ledger_folder
        self._playbook_pid = os.getppid()
        self.name = action.host_name
        self.address = f"{self._address}:{action.variable('ansible_port') or ''}"
        self.step_cost = Cost()

    def step(self, step: str, **arguments: Any) -> StepResult:
        given = {name: value for name, value in arguments.items() if value is not None}
        seconds = given.get("seconds", 0)
        if "command" in given:
            seconds += given["attempts"] * (given["timeout"] + RETRY_PAUSE_SECONDS)
        action, doing = self._action, (_DOING_WITH_COMMAND if "command" in given else _DOING).get(step, "checking")
        request = StepRequest(step=step, options=given, check_mode=action.check_mode, call=os.urandom(8).hex())
        script = step_script(request, action.pythons, Scratch.of_command().path)
        with self._timed(), action.progress_of_modules() as progress, self._reaching(doing, seconds, progress):
            output, complaints = action.run_script(script)
        printed = read_printed(request, output)
        if printed.answer is None:
            raise FleetclockError(action.why_python_failed(printed.status, printed.rest, complaints))
        answer = json.loads(printed.answer)
        if "failure" in answer:
            raise FAILURES_BY_NAME.get(answer["failure"], FleetclockError)(answer["message"])
        return cast(StepResult, answer["outcome"])

    def run_on_controller(self, command: Command, what: str) -> None:
        self._end_if_orphaned()
        environment = (("FLEETCLOCK_HOST", self.name), ("FLEETCLOCK_ADDRESS", self._address))
        with self._only_command(), limited(partial(self._action.still, "running your command")):
            command._replace(environment=environment, folder=os.getcwd()).require(f"{what}, on the controller,")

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
        return self._login_uid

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
        # Two commands, since one that was sent again would read the source after it had ended the switch.
        found = self._last_line(f"cat {sysfs.Sysfs(Path('/')).current_path}")
        self._last_line(f"{_add_to_pulse(token, END)}; echo")
        return found

    def reboot(self, seconds: int) -> None:
        # Ansible's action has two waits of that length, and runs two modules first.
        with self._reaching("rebooting", 2 * seconds + _SLACK_SECONDS):
            result = self._run_action("ansible.builtin.reboot", msg="Reboot by fleetclock", reboot_timeout=seconds)
        if result.get("failed"):
            raise (Vanished if result.get("rebooted") else FleetclockError)(f"The reboot failed: {result['msg']}.")

    def measure(self, source: str) -> None:
        with self._action.without_own_become():
            result = self._run_action("fleetclock.timers.timer_measure", source=source)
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

    def wait(self, seconds: float, doing: str, unless: Callable[[], bool] = bool) -> bool:
        end = time.monotonic() + seconds
        told_at = float("inf")
        while (left := end - time.monotonic()) > 0:
            self._end_if_orphaned()
            if unless():
                return False
            if left > _WAIT_REPORT_SECONDS / 2 and told_at - left >= max(_WAIT_REPORT_SECONDS, seconds / 10):
                say(printable(f"{self.name}: {doing}, {left:.0f} s to go"))
                told_at = left
            time.sleep(min(left, 1))
        return True

    def warn(self, text: str) -> None:
        warn_about(self.name, text)

    @property
    def _address(self) -> str:
        return str(self._action.variable("ansible_host") or self.name)

    @cached_property
    def _login_uid(self) -> int | None:
        answer = self._last_line("id -u")
        return int(answer) if answer.isdecimal() else None

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        # A worker serves one task, so all of its CPU time is what this step costs the controller.
        self.step_cost = Cost(time.monotonic() - began, sum(os.times()[:4]))

    @contextmanager
    def _only_command(self) -> Iterator[None]:
        """A drain can outlive a controller that is killed, and must have ended before the next run undrains."""
        path = self._ledger_folder / f"{host_digest(self.name, self.address)}.lock"
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
        except OSError as error:
            raise FleetclockError(f"Cannot open {path}: {error.strerror}. Set clocksource_ledger_dir.") from error
        try:
            # Not every shared folder has locks.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            path.unlink(missing_ok=True)
            os.close(descriptor)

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
            with limited(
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
