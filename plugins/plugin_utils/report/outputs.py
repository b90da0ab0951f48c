"""Everything that is made from a run's host files."""

from __future__ import annotations

from ..runs.files import write_atomically
from ..runs.run_folder import RunFolder
from .fleet import Fleet, load_fleet
from .page import render_report
from .results_csv import render_csv


def write_outputs(folder: RunFolder) -> Fleet:
    fleet = load_fleet(folder)
    by_name = sorted(fleet.hosts, key=lambda host: host.name)
    write_atomically(folder.path / "results.csv", render_csv(host.record for host in by_name))
    write_atomically(folder.path / "report.html", render_report(fleet))
    return fleet
