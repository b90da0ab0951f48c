"""The one thing to do first."""

from __future__ import annotations

from typing import NamedTuple

from ..commands import Invocation, PrintedCommand
from ..runs.todo_lists import list_path
from ..text.formats import counted
from . import qualification
from .fleet import Fleet


class Step(NamedTuple):
    text: str
    command: PrintedCommand | None = None


def next_step(fleet: Fleet, *, at_terminal: bool = False) -> Step:
    if fleet.kind == "qualify" and (step := qualification.next_step(fleet)):
        return Step(step)
    if hosts := fleet.on_list("tune"):
        text = f"Tune {counted(len(hosts), 'host')}. To see the change first, add --check --diff."
        return Step(text, command_for(fleet, "tune", at_terminal=at_terminal))
    if hosts := fleet.on_list("investigate"):
        return Step(f"Look into the {_listed(len(hosts))} in todo/investigate.txt, starting with the first cause.")
    if hosts := fleet.on_list("unreachable"):
        return Step(f"Run this again for the {_listed(len(hosts))} in todo/unreachable.txt.")
    if fleet.unreadable or not fleet.hosts:
        return Step("Restore or remove the files that could not be read.")
    if fleet.verdicts and fleet.verdicts["regressions"]:
        return Step("Look into the regressions.")
    if not all(host.is_judged for host in fleet.hosts):
        return Step("Run the regressions playbook again, for the hosts that came later.")
    return Step("Nothing needs doing.")


def command_for(fleet: Fleet, name: str, *, at_terminal: bool = False) -> PrintedCommand:
    """The command that tunes the hosts of one list."""
    return Invocation.of_run(fleet.folder, at_terminal=at_terminal).tune(list_path(fleet.folder, name))


def _listed(count: int) -> str:
    return counted(count, "host") if count > 1 else "host"
