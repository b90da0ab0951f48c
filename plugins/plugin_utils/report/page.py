"""report.html: one file that needs nothing else."""

from __future__ import annotations

from typing import Callable, NamedTuple

from ..runs.host_file import is_change
from . import (
    cached_clocks,
    change,
    comparison,
    costs,
    counter,
    findings,
    harnesses,
    hosts,
    neighbours,
    overview,
    profile,
    qualification,
    regressions,
    scaling,
    spans,
    tails,
    which_clock,
)
from .fleet import Context, Fleet
from .templating import render


class Section(NamedTuple):
    """`content` gives the variables of templates/<name>.html, or None if the run has nothing to show there."""

    name: str
    title: str
    content: Callable[[Fleet], Context | None]


SECTIONS = (
    Section("overview", "What to do", overview.section),
    Section("profile", "Workloads", profile.section),
    Section("qualification", "Qualification", qualification.section),
    Section("regressions", "Regressions", regressions.section),
    Section("comparison", "Sources side by side", comparison.section),
    Section("fleet", "Hosts", hosts.table_section),
    Section("findings", "Findings and advice", findings.section),
    Section("time_sync", "Time synchronisation", findings.time_sync_section),
    Section("costs", "Costs by clock", costs.section),
    Section("scaling", "Scaling", scaling.section),
    Section("neighbours", "Noisy neighbours", neighbours.section),
    Section("which_clock", "Which clock should I call?", which_clock.section),
    Section("cached_clocks", "Cached clocks", cached_clocks.section),
    Section("spans", "Span timers", spans.section),
    Section("tails", "Tails", tails.section),
    Section("counter", "Counter health", counter.section),
    Section("harnesses", "JVMs, JMH and hyperfine", harnesses.section),
    Section("hosts", "Host detail", hosts.detail_section),
)
# A tune or a revert measures nothing, so a verdict on its hosts' clocks would be an empty claim.
CHANGE_SECTIONS = (Section("change", "Changes", change.section),)


TITLES = {
    "audit": "Clock audit",
    "benchmark": "What reading the time costs",
    "compare": "Clocksources compared",
    "profile": "What the clock costs the workload",
    "qualify": "Instance type qualification",
    "tune": "What tune changed",
    "revert": "What revert put back",
}


def render_report(fleet: Fleet) -> str:
    contents = (
        (section, section.content(fleet)) for section in (CHANGE_SECTIONS if is_change(fleet.run) else SECTIONS)
    )
    sections = [(section, render(section.name, fleet=fleet, **content)) for section, content in contents if content]
    return render("page", fleet=fleet, sections=sections, title=TITLES.get(fleet.kind, fleet.kind))
