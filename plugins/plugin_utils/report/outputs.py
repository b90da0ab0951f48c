"""Everything that is made from a run's host files."""

from __future__ import annotations

from ...module_utils.errors import FleetclockError
from ..runs.files import write_atomically
from ..runs.host_file import is_change
from ..runs.memory import without_cycle_collection
from ..runs.run_folder import RunFolder
from ..runs.todo_lists import write_lists
from .csv_files import ResultsCsv, findings_csv, services_csv
from .digests import all_digests, keep_digest, since_last_run, stamp_of
from .fleet import LISTS, FleetView
from .index import render_index
from .loading import add_open_elsewhere, load_fleet
from .open_items import still_open
from .page import render_report
from .sections import change


@without_cycle_collection()
def write_outputs(folder: RunFolder) -> FleetView:
    """Writes a run's to-do lists, CSVs, digest and report, and the index of all runs."""
    stamp, results, root = stamp_of(folder), ResultsCsv(), folder.path.parent
    fleet = load_fleet(folder, each=results.add)
    lists = {name: [host.name for host in fleet.on_list(name)] for name in LISTS}
    lists["changed"] = change.touched_hosts(fleet)
    lists["remaining"] = change.remaining_hosts(fleet)
    write_lists(folder, lists)
    write_atomically(folder.path / "results.csv", results)
    own = keep_digest(fleet, stamp)
    digests = all_digests(root, own)
    open_items = still_open([digest["outlook"] for digest in digests])
    if not is_change(fleet.run):
        add_open_elsewhere(fleet, open_items)
        write_atomically(folder.path / "findings.csv", findings_csv(fleet))
        if any("census" in host.record for host in fleet.hosts):
            write_atomically(folder.path / "services.csv", services_csv(fleet))
        fleet.since = since_last_run(fleet, own, digests)
    write_atomically(folder.path / "report.html", render_report(fleet))
    try:
        write_atomically(root / "index.html", render_index(root, digests, open_items))
    except FleetclockError as error:
        # It may belong to another user of a shared folder, which is no reason to fail this run.
        fleet.warnings.append(str(error))
    return fleet
