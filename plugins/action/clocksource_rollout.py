"""Plans the turns of a rollout from the hosts' preflight results."""

from __future__ import annotations

from typing import Any, ClassVar, Mapping

from ..plugin_utils.controller_action import ControllerAction, say
from ..plugin_utils.switching.rolling import Member, Turn, plan_turns
from ..plugin_utils.switching.settings import SETTINGS_SPEC

_NAMES_SHOWN = 10
_COMPARE_WARNING = (
    "compare switches each host's clocksource while it measures. A slow source slows the host's real workload "
    "until the original is restored."
)


class ActionModule(ControllerAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {"settings": SETTINGS_SPEC}

    def act(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        settings, hosts = arguments["settings"], list(task_vars["ansible_play_batch"])
        outlooks = {name: task_vars["hostvars"][name]["clocksource_outlook"] for name in hosts}
        obstacle = _failed_hosts(outlooks, task_vars) or _unknown_source(outlooks)
        turns = [] if obstacle else _plan(outlooks, settings)
        if turns:
            lines = [f"  {turn.title}: {_some(turn.hosts)}" for turn in turns]
            say("\n".join([*([_COMPARE_WARNING] if settings["goal"] == "compare" else []), "Turns:", *lines]))
        return {
            "turns_of": _turns_of(hosts, [] if self._task.check_mode else turns),
            "obstacle": obstacle,
        }


def _plan(outlooks: Mapping[str, Any], settings: Mapping[str, Any]) -> list[Turn]:
    # A canary proves most if it really switches, so those that need only their files edited go to the back.
    ranked = sorted(outlooks.items(), key=lambda item: item[1]["name"] == item[1]["before"]["name"])
    due = {name: outlook for name, outlook in ranked if outlook["due"]}
    members = [Member(name, outlook["instance_type"], outlook["domain"]) for name, outlook in due.items()]
    # With no domains to go by, any two hosts may be replicas of each other.
    singly = any(outlook.get("boot") and outlook["domain"] is None for outlook in due.values())
    return plan_turns(members, batch_max=1 if singly else settings["batch_max"], hold=settings["hold_seconds"] > 0)


def _turns_of(hosts: list[str], turns: list[Turn]) -> dict[str, list[dict[str, Any]]]:
    """Ansible runs included files in the order in which it first meets them, so the first host includes every turn."""
    turns_of: dict[str, list[dict[str, Any]]] = {name: [] for name in hosts}
    for turn in turns:
        for name in {hosts[0], *turn.hosts}:
            turns_of[name].append(turn._asdict())
    return turns_of


def _failed_hosts(outlooks: Mapping[str, Any], task_vars: Mapping[str, Any]) -> str | None:
    alive = set(task_vars["ansible_play_hosts"])
    failed = [name for name in task_vars["ansible_play_hosts_all"] if name not in alive]
    failed += [name for name, outlook in outlooks.items() if outlook.get("failed")]
    if not failed:
        return None
    return f"The rollout did not start, because of {_some(failed)}. Mend that, or leave it out with --limit."


def _unknown_source(outlooks: Mapping[str, Any]) -> str | None:
    """A mixed fleet may lack a source here and there; a named one that no host can measure is a mistake."""
    first, *others = (outlook.get("refused", {}) for outlook in outlooks.values())
    return next((reason for name, reason in first.items() if all(name in other for other in others)), None)


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
