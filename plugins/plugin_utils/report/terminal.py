"""The summary with which a run ends. Its last line is what to do next."""

from __future__ import annotations

from ..runs.host_file import is_change
from ..text.formats import ABSENT, counted, nanoseconds
from ..text.printing import and_more, printable, some, table, wrapped
from .actions import Action, actions
from .fleet import FleetView, is_source
from .sections import change, comparison, overview, profile, qualification, services

# A larger fleet is shown by instance type and source.
MAX_HOSTS = 12
MAX_BARS, MAX_CARDS, MAX_SKIPS = 15, 6, 5


def summary(fleet: FleetView, *, is_last: bool = True) -> str:
    """Only the last summary of a playbook says what to do next."""
    if is_change(fleet.run):
        return f"{change.summary(fleet)}\n{_report(fleet)}"
    lines = [""]
    if len(fleet.hosts) <= MAX_HOSTS:
        lines += _hosts(fleet)
    else:
        lines += _types(fleet)
    for topic in (services, profile, comparison, qualification):
        lines += topic.terminal_lines(fleet)
    lines += _notes(fleet)
    for name, ranked in actions(fleet).items():
        lines += _list(name, ranked)
    lines += ["", *wrapped(" ".join(overview.sentences(fleet)))]
    if fleet.since:
        lines += wrapped(f"Since {fleet.since.run}: {' '.join(fleet.since.sentences)}")
    lines += closing_lines(fleet) if is_last else [_report(fleet)]
    return "\n".join(lines)


def closing_lines(fleet: FleetView) -> list[str]:
    step = overview.next_step(fleet, at_terminal=True)
    lines = [_report(fleet), *wrapped(f"Next: {step.text}")]
    if step.command:
        lines += [*wrapped(step.command.note), f"  {printable(step.command.line)}"]
    return lines


def _report(fleet: FleetView) -> str:
    return printable(f"Report: {fleet.folder.path / 'report.html'}")


def _hosts(fleet: FleetView) -> list[str]:
    rows = [
        [host.name, host.clocksource or ABSENT, nanoseconds(host.cost), host.path or ABSENT, host.verdict]
        for host in fleet.hosts
    ]
    return _filled_columns(["HOST", "CLOCKSOURCE", "COST", "PATH", "VERDICT"], rows)


def _types(fleet: FleetView) -> list[str]:
    found, labels = overview.bars(fleet), overview.labels(fleet)
    rows = []
    for kind in found[:MAX_BARS]:
        cost = nanoseconds(kind.cost)
        if kind.weak:
            cost += " (weak)"
        needs = ", ".join(f"{count:,} {labels[name]}" for name, count in kind.needs.items())
        rows.append([kind.instance_type, kind.clocksource, cost, kind.path or ABSENT, needs])
    lines = _filled_columns(["TYPE", "CLOCKSOURCE", "COST", "PATH", "HOSTS"], rows) if rows else []
    if rest := found[MAX_BARS:]:
        hosts, troubled = sum(kind.hosts for kind in rest), sum(kind.troubled for kind in rest)
        lines.append(f"... and {counted(hosts, 'host')} of other kinds, of which {troubled:,} need attention")
    return lines


def _filled_columns(header: list[str], rows: list[list[str]]) -> list[str]:
    """A table without the columns that have no value."""
    kept = [place for place in range(len(header)) if not rows or any(row[place] != ABSENT for row in rows)]
    return table([header[place] for place in kept], [[row[place] for place in kept] for row in rows])


def _list(name: str, ranked: list[Action]) -> list[str]:
    lines = ["", f"todo/{name}.txt"]
    for card, gain in ranked[:MAX_CARDS]:
        names = [host.name for host in card.hosts]
        if len(names) == 1:
            words = [f"{names[0]}: {card.cause}", card.statements[0].evidence, card.fix]
        else:
            words = [f"{len(names):,} hosts ({some(names, 2)}): {card.cause}", card.fix]
        if gain:
            words.append(f"That {gain}.")
        words.append(f"[{card.about}]")
        lines += wrapped(" ".join(filter(None, words)), "  ")
    if rest := ranked[MAX_CARDS:]:
        hosts_left = counted(sum(len(card.hosts) for card, _gain in rest), "host")
        lines.append(f"  ... and {counted(len(rest), 'more cause')}, on {hosts_left}, in the report")
    return lines


def _notes(fleet: FleetView) -> list[str]:
    """What the run could not see or measure. Whole sources come before single calls."""
    of_source = {
        (row["what"], row["reason"]): is_source(host.record, row["what"])
        for host in fleet.hosts
        for row in host.record["skipped"]
    }
    skips = sorted(of_source, key=lambda skip: not of_source[skip])
    notes = [printable(f"Skipped {what}: {reason}") for what, reason in skips[:MAX_SKIPS]]
    notes += and_more(len(skips) - MAX_SKIPS, "skip", " in the report")
    findings = (found for host in fleet.hosts for found in host.findings)
    unseen = [found["fix"] for found in findings if found["id"] == "audit-incomplete" and found.get("fix")]
    if unseen:
        notes += wrapped(f"The audit could not read every file on {counted(len(unseen), 'host')}. {unseen[0]}")
    return ["", *notes] if notes else []
