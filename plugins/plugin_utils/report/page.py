"""report.html: one file that needs nothing else."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, NamedTuple

import jinja2

from ...module_utils.records.measurement import is_single
from ..runs.host_file import is_change
from ..text import formats
from . import (
    advice,
    cached_clocks,
    change,
    comparison,
    costs,
    counter,
    harnesses,
    hosts,
    neighbours,
    profile,
    qualification,
    regressions,
    scaling,
    spans,
    tails,
    verdict,
    which_clock,
)
from .fleet import Context, Fleet


class Section(NamedTuple):
    """`content` gives the variables of templates/<name>.html, or None if the run has nothing to show there."""

    name: str
    title: str
    content: Callable[[Fleet], Context | None]


SECTIONS = (
    Section("verdict", "Verdict", verdict.section),
    Section("profile", "What the clock costs the workload", profile.section),
    Section("qualification", "Qualification", qualification.section),
    Section("regressions", "Regressions", regressions.section),
    Section("advice", "Advice", advice.section),
    Section("comparison", "Clocksources compared", comparison.section),
    Section("fleet", "Fleet", hosts.table_section),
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


def render_report(fleet: Fleet) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.ChainableUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update({function.__name__: function for function in formats.FILTERS})
    environment.tests["single"] = is_single
    of_change = is_change(fleet.run)
    contents = ((section, section.content(fleet)) for section in (CHANGE_SECTIONS if of_change else SECTIONS))
    sections = [
        (section, environment.get_template(f"{section.name}.html").render(fleet=fleet, **content))
        for section, content in contents
        if content is not None
    ]
    return environment.get_template("page.html").render(fleet=fleet, sections=sections, of_change=of_change)
