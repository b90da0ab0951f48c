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
from ..fleet import HEALTHY, LEVELS, LISTS, NOT_CHECKED, NOT_CLEARED, Context, FleetView, HostView, shared_path
from ..open_items import reported, slowdowns
from . import change, profile, qualification, services

_STANDINGS = (*LISTS, NOT_CLEARED, HEALTHY)
_SLOWDOWNS_TOLD, _GAINERS_SHOWN = 3, 5


def section(fleet: FleetView) -> Context:
    return {
        "sentences": sentences(fleet),
        "level": level(fleet),
        "counts": _counts(fleet.hosts),
        "labels": labels(fleet),
        "step": next_step(fleet),
        "actions": actions(fleet),
        "optional_command": command_for(fleet, "optional"),
        "bars": bars(fleet),
        "gainers": services.by_gain(fleet)[:_GAINERS_SHOWN],
        "reported": reported(fleet.folder.path.parent, [item.run for item in fleet.elsewhere]),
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
        NOT_CLEARED: "not cleared",
        HEALTHY: "with no finding" if fleet.is_unchecked else "need nothing",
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
    if fleet.verdicts and fleet.regressions:
        said.append(regression_headline(fleet.verdicts))
        said += [item["text"] for item in slowdowns(fleet)[:_SLOWDOWNS_TOLD]]
    if fleet.unreadable:
        said.append(f"{counted(len(fleet.unreadable), 'host file')} could not be read.")
    said += [doubt.sentence for doubt in _doubts(fleet)]
    if level(fleet) == "ok":
        said.append(_all_clear(fleet))
    if fleet.verdicts and not fleet.regressions and not fleet.verdicts.get("unjudged"):
        said.append(regression_headline(fleet.verdicts))
    said += services.sentences(fleet)
    if costs:
        said.append(f"Reading the time costs {nanoseconds(median(costs))}{on_median_host(len(costs))}.")
    if silent := fleet.count("failed", "unreachable"):
        said.append(f"{counted(silent, 'host')} failed or {agreeing(silent, 'was', 'were')} unreachable.")
    return [text for text in said if text] or ["The run has no hosts."]


def _all_clear(fleet: FleetView) -> str:
    """Says that nothing was found, and how far the run looked."""
    text = f"No clock problem found on {counted(len(fleet.hosts), 'host')}"
    if any(host.facts.get("sampled") is False for host in fleet.hosts):
        text += f", in a sample of {sum(host.most_workers > 0 for host in fleet.hosts):,}"
    if any(host.accepted for host in fleet.hosts) or (fleet.verdicts and fleet.verdicts["acknowledged"]):
        text += ", beyond those accepted"
    if any(found["id"] == "audit-incomplete" for host in fleet.hosts for found in host.findings):
        text += ", in what the audit could read"
    return f"{text}."


class _RunDoubt(NamedTuple):
    level: str
    sentence: str
    step: str
    # The playbook that the step runs on this run, if any.
    playbook: str = ""


# By a host's verdict: the level, what is said of one host and of several, and the next step.
_DOUBTS = {
    "suspect": ("suspect", "is suspected of a slowdown", "are suspected of a slowdown", "Measure the suspects again."),
    "slower": (
        "suspect",
        "has slowed, which the gate's settings let pass",
        "have slowed, which the gate's settings let pass",
        "Look into the slowdowns that were noted.",
    ),
    "not judged yet": (
        "unjudged",
        "is not judged yet",
        "are not judged yet",
        "Run the regressions playbook again, for the hosts that came later.",
    ),
    "not measured": ("unjudged", "was not measured", "were not measured", "See what was skipped, and measure again."),
    "inconclusive": (
        "unjudged",
        "could not be judged",
        "could not be judged",
        "Measure again, until the check for regressions has enough to judge by.",
    ),
}


def _doubts(fleet: FleetView) -> list[_RunDoubt]:
    """What keeps a run from being green, beyond its to-do lists and regressions. The worst comes first."""
    doubts = []
    if sentence := time_sync_sentence(fleet):
        doubts.append(_RunDoubt("warning", sentence, "Mend the time synchronisation. No clocksource would."))
    if fleet.elsewhere:
        hosts, first = len({name for item in fleet.elsewhere for name in item.hosts}), fleet.elsewhere[0]
        sentence = f"Another run's findings are still open on {counted(hosts, 'host')}."
        step = f"See the run {first.run}, for what this one could not check ({first.about}): {first.text}"
        doubts.append(_RunDoubt("warning", sentence, step))
    counts = Counter(words for host in fleet.hosts for words in {doubt.words for doubt in host.doubts})
    for words, (colour, of_one, of_several, step) in _DOUBTS.items():
        if count := counts[words]:
            doubts.append(_RunDoubt(colour, f"{counted(count, 'host')} {agreeing(count, of_one, of_several)}.", step))
    if fleet.is_unchecked and fleet.hosts:
        step = fleet.verdicts_problem or "Check this run for regressions, against earlier runs and like hosts."
        doubts.append(_RunDoubt("unjudged", NOT_CHECKED, step, "regressions"))
    if fleet.kind == "qualify" and not qualification.sentence(fleet):
        doubts.append(_RunDoubt("unjudged", "No instance type has been judged.", "Run qualify again."))
    return doubts


def level(fleet: FleetView) -> str:
    """The colour of the verdict, as one of LEVELS."""
    if is_change(fleet.run):
        return change.level(fleet)
    if fleet.unreadable or not fleet.hosts or fleet.regressions:
        return "failed"
    levels = [fleet.hosts[0].level, qualification.level(fleet), *(doubt.level for doubt in _doubts(fleet))]
    if fleet.verdicts and fleet.verdicts["verdict"] != "pass":
        levels.append("unjudged")
    return min(levels, key=LEVELS.index)


def time_sync_sentence(fleet: FleetView) -> str:
    """Says how many hosts have a warning about time sync. Empty if none has."""
    adrift = sum(host.time_sync == "adrift" for host in fleet.hosts)
    if not adrift:
        return ""
    return f"{counted(adrift, 'host')} {agreeing(adrift, 'is', 'are')} not in step with NTP."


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
    if doubts := _doubts(fleet):
        command = None
        if doubts[0].playbook:
            invocation = Invocation.of_run(fleet.folder, at_terminal=at_terminal)
            command = invocation.on_results(doubts[0].playbook, {"timer_results_run_id": fleet.folder.id})
        return NextStep(doubts[0].step, command)
    if level(fleet) != "ok":
        return NextStep("Run the regressions playbook again.")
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


def _counts(hosts: list[HostView]) -> dict[str, int]:
    counts = Counter(host.standing for host in hosts)
    return {name: counts[name] for name in _STANDINGS if counts[name]}


def _bar(instance_type: str, clocksource: str, hosts: list[HostView]) -> Bar:
    costs = [host.cost for host in hosts if host.cost is not None]
    return Bar(
        instance_type,
        clocksource,
        hosts=len(hosts),
        troubled=sum(host.needs_attention for host in hosts),
        needs=_counts(hosts),
        cost=median(costs) if costs else None,
        weak=2 * sum(host.is_weak for host in hosts) > len(costs),
        path=shared_path({host.path for host in hosts} - {None}),
    )
