"""The verdict on a run and what to do first: the report's first screen, and the terminal's last lines."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple

from ....module_utils.records.host import type_of
from ...commands import Invocation, PrintedCommand
from ...regressions.summary import headline as regression_headline
from ...runs.host_file import is_change
from ...runs.todo_lists import list_path
from ...text.formats import agreeing, counted, nanoseconds, on_median_host
from ..actions import actions
from ..fleet import LEVELS, LISTS, TIME_SYNC, Context, FleetView, HostView, shared_path
from . import change, profile, qualification

HEALTHY = "healthy"


def section(fleet: FleetView) -> Context:
    return {
        "sentences": sentences(fleet),
        "level": level(fleet),
        "time_sync": time_sync_sentence(fleet),
        "counts": {name or HEALTHY: len(fleet.on_list(name)) for name in (*LISTS, None)},
        "labels": labels(fleet),
        "step": next_step(fleet),
        "actions": actions(fleet),
        "optional_command": command_for(fleet, "optional"),
        "bars": bars(fleet),
    }


def labels(fleet: FleetView) -> dict[str, str]:
    """What to call the hosts of each list. One list has both the unreachable and those that the run did not reach."""
    silent = {host.need.about for host in fleet.on_list("unreachable") if host.need}
    return {
        "tune": "to tune",
        "investigate": "to investigate",
        "unreachable": " or ".join(sorted(silent, reverse=True)),
        "remaining": "remaining",
        "optional": "optional switch",
        HEALTHY: "need nothing",
    }


def sentences(fleet: FleetView) -> list[str]:
    """The verdict, with the headline first. One count covers findings, regressions and hosts that gave no answer."""
    if is_change(fleet.run):
        return change.sentences(fleet)
    total, remaining = len(fleet.hosts), len(fleet.on_list("remaining"))
    troubled = sum(host.needs_attention for host in fleet.hosts)
    costs = [host.cost for host in fleet.hosts if host.cost is not None]
    said = [qualification.sentence(fleet), profile.sentence(fleet)]
    if troubled:
        said.append(f"{troubled:,} of {counted(total, 'host')} {agreeing(troubled, 'needs', 'need')} attention.")
    if remaining:
        said.append(f"{remaining:,} of {counted(total, 'host')} {agreeing(remaining, 'remains', 'remain')}.")
    if total and not (troubled or remaining or fleet.regressions) and fleet.is_judged:
        beyond = ", beyond those accepted" if any(host.accepted for host in fleet.hosts) else ""
        said.append(f"No clock problem found on {counted(total, 'host')}{beyond}.")
    if fleet.verdicts:
        said.append(regression_headline(fleet.verdicts))
    if costs:
        said.append(f"Reading the time costs {nanoseconds(median(costs))}{on_median_host(len(costs))}.")
    if silent := fleet.count("failed", "unreachable"):
        said.append(f"{counted(silent, 'host')} failed or {agreeing(silent, 'was', 'were')} unreachable.")
    if fleet.unreadable:
        said.append(f"{counted(len(fleet.unreadable), 'host file')} could not be read.")
    return [text for text in said if text] or ["The run has no hosts."]


def level(fleet: FleetView) -> str:
    """The colour of the verdict, as one of LEVELS."""
    if is_change(fleet.run):
        return change.level(fleet)
    if fleet.unreadable or not fleet.hosts or fleet.regressions:
        return "failed"
    levels = [fleet.hosts[0].level, qualification.level(fleet)]
    if not fleet.is_judged:
        levels.append("warning")
    return min(levels, key=LEVELS.index)


def time_sync_sentence(fleet: FleetView) -> str:
    """Says how many hosts have a warning about time sync. Empty if none has."""
    adrift = 0
    for host in fleet.hosts:
        adrift += any(found["id"] == TIME_SYNC and found["severity"] != "info" for found in host.findings)
    if not adrift:
        return ""
    return f"Apart from that, {counted(adrift, 'host')} {agreeing(adrift, 'is', 'are')} not in step with NTP."


class NextStep(NamedTuple):
    text: str
    command: PrintedCommand | None = None


def next_step(fleet: FleetView, *, at_terminal: bool = False) -> NextStep:
    if fleet.kind == "qualify" and (step := qualification.next_step(fleet)):
        return NextStep(step)
    if hosts := fleet.on_list("tune"):
        text = f"Tune {counted(len(hosts), 'host')}. To see the change first, add --check --diff."
        return NextStep(text, command_for(fleet, "tune", at_terminal=at_terminal))
    if hosts := fleet.on_list("investigate"):
        return NextStep(f"Look into the {_listed(len(hosts))} in todo/investigate.txt, starting with the first cause.")
    for name in ("unreachable", "remaining"):
        if hosts := fleet.on_list(name):
            return NextStep(f"Run this again for the {_listed(len(hosts))} in todo/{name}.txt.")
    if fleet.unreadable or not fleet.hosts:
        return NextStep("Restore or remove the files that could not be read.")
    if fleet.regressions:
        return NextStep("Look into the regressions.")
    if not fleet.is_judged:
        return NextStep("Run the regressions playbook again, for the hosts that came later.")
    return NextStep("Nothing needs doing.")


def command_for(fleet: FleetView, name: str, *, at_terminal: bool = False) -> PrintedCommand:
    """The command that tunes the hosts of one list."""
    return Invocation.of_run(fleet.folder, at_terminal=at_terminal).tune(list_path(fleet.folder, name))


def _listed(count: int) -> str:
    return agreeing(count, "host", counted(count, "host"))


class Bar(NamedTuple):
    """The hosts of one instance type on one source."""

    instance_type: str
    clocksource: str
    hosts: int
    troubled: int
    # How many are on each list, or on none.
    needs: dict[str, int]
    cost: float | None
    weak: bool
    path: str | None


def bars(fleet: FleetView) -> list[Bar]:
    """The fleet by instance type and source, with the most hosts in trouble first."""
    alike: dict[tuple[str, str], list[HostView]] = defaultdict(list)
    for host in fleet.hosts:
        if host.clocksource:
            alike[type_of(host.facts) or host.facts.get("platform") or "unknown", host.clocksource].append(host)
    found = (_bar(*kind, hosts) for kind, hosts in sorted(alike.items()))
    return sorted(found, key=lambda bar: (-bar.troubled, -bar.hosts))


def _bar(instance_type: str, clocksource: str, hosts: list[HostView]) -> Bar:
    counts = Counter(host.todo or HEALTHY for host in hosts)
    costs = [host.cost for host in hosts if host.cost is not None]
    return Bar(
        instance_type,
        clocksource,
        hosts=len(hosts),
        troubled=sum(host.needs_attention for host in hosts),
        needs={name: counts[name] for name in (*LISTS, HEALTHY) if counts[name]},
        cost=median(costs) if costs else None,
        weak=2 * sum(host.is_weak for host in hosts) > len(costs),
        path=shared_path({host.path for host in hosts} - {None}),
    )
