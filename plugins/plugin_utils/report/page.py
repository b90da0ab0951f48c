"""report.html, one file that needs nothing else, and the templates, in which users' text stays text."""

from __future__ import annotations

from functools import lru_cache, partial
from pathlib import Path
from typing import Callable, NamedTuple
from urllib.parse import quote

import jinja2

from ..regressions.verdicts import FILE_NAME, JUNIT_NAME
from ..runs.host_file import is_change
from ..runs.todo_lists import FOLDER
from ..text import formats
from .fleet import Context, FleetView
from .sections import (
    change,
    clocks,
    comparison,
    costs,
    hosts,
    overview,
    profile,
    qualification,
    regressions,
    services,
    spans,
)


class Section(NamedTuple):
    """A part of the page. `content` gives the variables of templates/<name>.html, or None to leave it out."""

    name: str
    title: str
    content: Callable[[FleetView], Context | None]


SECTIONS = (
    Section("overview", "What to do", overview.section),
    Section("services", "Services", services.section),
    Section("labels", "By label", services.labels_section),
    Section("profile", "Workloads", profile.section),
    Section("qualification", "Qualification", qualification.section),
    Section("regressions", "Regressions", regressions.section),
    Section("comparison", "Sources side by side", comparison.section),
    Section("fleet", "Hosts", hosts.table_section),
    Section("findings", "Findings and advice", hosts.findings_section),
    Section("time_sync", "Time synchronisation", hosts.time_sync_section),
    Section("costs", "Costs by clock", costs.section),
    Section("scaling", "Scaling", costs.scaling_section),
    Section("neighbours", "Noisy neighbours", costs.neighbours_section),
    Section("which_clock", "Which clock should I call?", clocks.which_clock_section),
    Section("cached_clocks", "Cached clocks", clocks.cached_section),
    Section("spans", "Span timers", spans.section),
    Section("tails", "Tails", spans.tails_section),
    Section("counter", "Counter health", hosts.counter_section),
    Section("harnesses", "JVMs, JMH and hyperfine", clocks.harnesses_section),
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


def render_report(fleet: FleetView) -> str:
    wanted = CHANGE_SECTIONS if is_change(fleet.run) else SECTIONS
    sections = []
    for section in wanted:
        if content := section.content(fleet):
            sections.append((section, render(section.name, fleet=fleet, **content)))
    title = TITLES.get(fleet.kind, fleet.kind)
    return render("page", fleet=fleet, sections=sections, title=title, files=_files(fleet.folder.path))


def _files(run: Path) -> list[str]:
    """The files beside the report that an operator may want, as relative links."""
    names = [
        name for name in ("results.csv", "findings.csv", "services.csv", FILE_NAME, JUNIT_NAME) if (run / name).exists()
    ]
    return names + sorted(f"{FOLDER}/{path.name}" for path in (run / FOLDER).glob("*.txt"))


def render(name: str, /, **variables: object) -> str:
    return _environment().get_template(f"{name}.html").render(**variables)


@lru_cache(maxsize=None)
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.ChainableUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update({function.__name__: function for function in formats.FILTERS})
    environment.filters["quoted"] = partial(quote, safe="", errors="surrogateescape")
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
