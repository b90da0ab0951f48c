"""The summary with which a run ends. Its last line is what to do next."""

from __future__ import annotations

from ..runs.host_file import is_change
from ..text.formats import ABSENT, counted, nanoseconds
from ..text.printing import printable, some, table, wrapped
from . import change, comparison, profile, qualification, verdict
from .actions import Action, actions
from .fleet import Fleet
from .next_step import next_step
from .overview import LABELS
from .picture import bars
from .source_gaps import is_source

# A larger fleet is shown by instance type and source.
MAX_HOSTS = 12
MAX_BARS, MAX_CARDS, MAX_SKIPS = 15, 6, 5


def summary(fleet: Fleet) -> str:
    if is_change(fleet.run):
        return f"{change.summary(fleet)}\n{_report(fleet)}"
    lines = [
        "",
        *(_hosts(fleet) if len(fleet.hosts) <= MAX_HOSTS else _types(fleet)),
        *(line for topic in (profile, comparison, qualification) for line in topic.terminal_lines(fleet)),
        *_notes(fleet),
        *(line for name, ranked in actions(fleet).items() for line in _list(name, ranked)),
        "",
        *wrapped(" ".join([*verdict.sentences(fleet), verdict.time_sync_sentence(fleet)])),
        *(wrapped(f"Since {fleet.since.run}: {' '.join(fleet.since.sentences)}") if fleet.since else ()),
        *closing_lines(fleet),
    ]
    return "\n".join(lines)


def closing_lines(fleet: Fleet) -> list[str]:
    step = next_step(fleet, at_terminal=True)
    lines = [_report(fleet), *wrapped(f"Next: {step.text}")]
    if step.command:
        lines += [*wrapped(step.command.note), f"  {printable(step.command.line)}"]
    return lines


def _report(fleet: Fleet) -> str:
    return printable(f"Report: {fleet.folder.path / 'report.html'}")


def _hosts(fleet: Fleet) -> list[str]:
    rows = [
        [host.name, host.clocksource or ABSENT, nanoseconds(host.cost), host.path or ABSENT, host.verdict]
        for host in fleet.hosts
    ]
    return _filled_columns(["HOST", "CLOCKSOURCE", "COST", "PATH", "VERDICT"], rows)


def _types(fleet: Fleet) -> list[str]:
    found = bars(fleet)
    rows = [
        [
            *(
                kind.instance_type,
                kind.clocksource,
                nanoseconds(kind.cost) + " (weak)" * kind.weak,
                kind.path or ABSENT,
            ),
            ", ".join(f"{count:,} {LABELS[name]}" for name, count in kind.needs.items()),
        ]
        for kind in found[:MAX_BARS]
    ]
    lines = _filled_columns(["TYPE", "CLOCKSOURCE", "COST", "PATH", "HOSTS"], rows) if rows else []
    if rest := found[MAX_BARS:]:
        hosts, troubled = sum(kind.hosts for kind in rest), sum(kind.troubled for kind in rest)
        lines.append(f"... and {counted(hosts, 'host')} of other kinds, of which {troubled:,} need attention")
    return lines


def _filled_columns(header: list[str], rows: list[list[str]]) -> list[str]:
    kept = [place for place in range(len(header)) if not rows or any(row[place] != ABSENT for row in rows)]
    return table([header[place] for place in kept], [[row[place] for place in kept] for row in rows])


def _list(name: str, ranked: list[Action]) -> list[str]:
    lines = ["", f"todo/{name}.txt"]
    for card, gain in ranked[:MAX_CARDS]:
        hosts = card.hosts
        who = hosts[0].name if len(hosts) == 1 else f"{len(hosts):,} hosts ({some([host.name for host in hosts], 2)})"
        evidence = card.evidence[0][0] if len(hosts) == 1 and card.evidence else ""
        words = (f"{who}: {card.cause}", evidence, card.fix, gain and f"That {gain}.", f"[{card.about}]")
        lines += wrapped(" ".join(filter(None, words)), "  ")
    if rest := ranked[MAX_CARDS:]:
        hosts_left = counted(sum(len(card.hosts) for card, _gain in rest), "host")
        lines.append(f"  ... and {counted(len(rest), 'more cause')}, on {hosts_left}, in the report")
    return lines


def _notes(fleet: Fleet) -> list[str]:
    """What the run could not see or measure. Whole sources come before single calls."""
    of_source = {
        (row["what"], row["reason"]): is_source(host.record, row["what"])
        for host in fleet.hosts
        for row in host.record["skipped"]
    }
    skips = sorted(of_source, key=lambda skip: not of_source[skip])
    notes = [printable(f"Skipped {what}: {reason}") for what, reason in skips[:MAX_SKIPS]]
    if len(skips) > MAX_SKIPS:
        notes.append(f"... and {counted(len(skips) - MAX_SKIPS, 'more skip')} in the report")
    unseen = [
        one["fix"]
        for host in fleet.hosts
        for one in host.findings
        if one["id"] == "audit-incomplete" and one.get("fix")
    ]
    if unseen:
        notes += wrapped(f"The audit could not read every file on {counted(len(unseen), 'host')}. {unseen[0]}")
    return ["", *notes] if notes else []
