"""Takes one running host through one stage of a change of clocksource."""

from __future__ import annotations

import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Iterator

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..module_utils.errors import FleetclockError
from ..module_utils.facts.tree import Tree
from ..module_utils.switching.commands import RETRY_PAUSE_SECONDS
from ..plugin_utils.controller_action import ControllerAction, say
from ..plugin_utils.inventory import inventory_facts
from ..plugin_utils.switching import counter
from ..plugin_utils.switching.change import Change, Vanished
from ..plugin_utils.switching.rate import Reading
from ..plugin_utils.switching.settings import SETTINGS_SPEC, checked
from ..plugin_utils.watchdog import watched

STAGES = ("switch", "prepare_boot", "verify_boot", "undrain", "abandon", "recheck", "revert", "borrow", "give_back")
_UNCONFIRMED_IN = ("switch", "borrow", "give_back")
_CLOCK_READINGS = 3
# For the connection, Python's start and the boot files.
_SLACK_SECONDS = 300


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "stage": {"type": "str", "required": True, "choices": ["preflight", *STAGES]},
        "settings": SETTINGS_SPEC,
        "outlook": {"type": "dict"},
        "earlier": {"type": "dict", "default": {}},
    }
    _requires_connection = True

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        self._task_vars = task_vars
        self._discovered: dict[str, Any] = {}
        stage, settings = arguments["stage"], checked(arguments["settings"])
        if self._connection.transport == "local":
            _refuse_controller(settings, "The connection is local")
        try:
            if stage == "preflight":
                return {**self._preflight(settings), **self._discovered}
            return dict(getattr(Change(self, settings, arguments["outlook"], arguments["earlier"]), stage)())
        except Vanished as error:
            # Ansible runs no rescue for an unreachable host, and would not count it against the rollout.
            fate = " A switch that was not confirmed goes back by itself." if stage in _UNCONFIRMED_IN else ""
            return {"failed": True, "vanished": True, "msg": f"{error}{fate}"}

    def step(self, step: str, **arguments: Any) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if value is not None}
        attempts, timeout = given.get("attempts", 1), given.get("timeout", 0)
        with self._noticing_loss(given.get("seconds", 0) + attempts * (timeout + RETRY_PAUSE_SECONDS)):
            result = self._execute_module(
                "fleetclock.timers.clocksource_host", {"step": step, **given}, task_vars=self._task_vars
            )
        if "ansible_facts" in result:
            self._discovered = {"ansible_facts": result["ansible_facts"]}
        if result.get("failed"):
            raise FleetclockError(" ".join(filter(None, (result.get("msg"), result.get("module_stderr")))))
        return dict(result["outcome"])

    def read_clock(self) -> Reading:
        """By a bare command, since a module takes too long to start. The quickest answer is the most exact."""
        readings = []
        for _attempt in range(_CLOCK_READINGS):
            asked = time.monotonic()
            with self._noticing_loss(0):
                answer = self._low_level_execute_command("cat /proc/uptime", sudoable=False)
            try:
                readings.append(Reading(asked, float(answer["stdout_lines"][-1].split()[0]), time.monotonic()))
            except (IndexError, ValueError):
                raise FleetclockError(f"Cannot read the host's /proc/uptime: {answer['stderr']}") from None
        return min(readings, key=lambda reading: reading.answered - reading.asked)

    def warn(self, text: str) -> None:
        Display().warning(f"{self._task_vars['inventory_hostname']}: {text}")

    @contextmanager
    def _noticing_loss(self, work_seconds: float) -> Iterator[None]:
        """A host whose clock has frozen may keep its connection open, and never answer."""
        host, limit = self._task_vars["inventory_hostname"], work_seconds + _SLACK_SECONDS
        silent = f"it gave no answer within {limit:g} s"
        try:
            with watched(lambda spent: say(f"{host}: working, {spent} s so far"), limit=limit, otherwise=silent):
                yield
        except (AnsibleConnectionFailure, FleetclockError) as error:
            raise Vanished(f"The host is unreachable: {str(error).strip().rstrip('.')}.") from error

    def _preflight(self, settings: dict[str, Any]) -> dict[str, Any]:
        strategy = str(self._task.get_play().strategy).rpartition(".")[2]
        if strategy.endswith(("free", "host_pinned")):
            raise FleetclockError(f"Hosts cannot take turns under the {strategy} strategy. Use strategy: linear.")
        domain = self._failure_domain(settings["failure_domain"])
        wanted = {name: settings[name] for name in ("name", "persist", "reboot", "force", "compare")}
        outlook = self.step(f"preflight_{settings['goal']}", **wanted)
        if outlook["before"]["boot_id"] == Tree(Path("/")).text("/proc/sys/kernel/random/boot_id"):
            _refuse_controller(settings, "This host runs on the controller's own kernel")
        if counter.moves_to_tsc(settings["goal"], outlook):
            cache_dir, max_workers = map(self._variable, ("timer_bench_cache_dir", "timer_bench_max_workers"))
            evidence = counter.gather_evidence(self, cache_dir, max_workers)
            outlook = counter.judged(outlook, evidence, force=settings["force"])
        for note in outlook.pop("notes"):
            self.warn(note)
        if not self._task.diff:
            # Boot files can hold password hashes.
            del outlook["diff"]
        known = inventory_facts(self._variable)
        due = outlook["changed"] or settings["goal"] == "compare"
        return {
            **outlook,
            # Ansible shows a diff only for a task that reports a change.
            "changed": outlook["changed"] and bool(self._task.check_mode or self._task.diff),
            "due": due,
            "status": "waiting" if due and not self._task.check_mode else "ok",
            "domain": domain,
            "instance_type": known.get("instance_type") or outlook["instance_type"],
        }

    def _failure_domain(self, variable: str | None) -> str | None:
        domain = self._variable(variable) if variable else None
        if variable and domain is None:
            raise FleetclockError(
                f"clocksource_failure_domain names the variable {variable!r}, which this host does not have. "
                "It takes the name of an inventory variable, such as rack; give every host that variable."
            )
        return domain

    def _variable(self, name: str) -> str | None:
        value = self.variable(self._task_vars, name)
        return None if value in (None, "") else str(value)


def _refuse_controller(settings: dict[str, Any], reason: str) -> None:
    if not settings["allow_local"]:
        raise FleetclockError(
            f"{reason}, so this would change the controller itself. Name an inventory with -i, edit an image with "
            "clocksource_root, or set clocksource_allow_local=true if you do mean this machine."
        )
    if settings["reboot"] and settings["goal"] != "compare":
        raise FleetclockError("The controller cannot watch its own reboot. Leave out clocksource_reboot.")
