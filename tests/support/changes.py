"""Records of tunes and reverts, written as a rollout writes them."""

from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.inventory import inventory_facts
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.opening import start_change
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.settings import RunSettings, read
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.record import change_file

from tests.support.synthetic import Host, host_file, run_record

CHANGED = {
    "before": "xen",
    "after": "tsc",
    "persist": "cmdline",
    "outcome": "changed",
    "files": ["/boot/grub/grub.cfg", "/etc/default/grub"],
    "soak_seconds": 10,
    "boot": "trial",
    "drained": False,
    "note": None,
}
UNTOUCHED = {"after": "xen", "files": [], "soak_seconds": None, "boot": None}
EVERY_OUTCOME = {
    "changed": {},
    "unchanged": {**UNTOUCHED, "outcome": "unchanged", "before": "tsc", "after": "tsc"},
    "left_alone": {**UNTOUCHED, "outcome": "left_alone", "note": "The advice is to investigate."},
    "failed": {"outcome": "failed", "after": None, "drained": True, "note": "The undrain command failed."},
    "unreachable": {**UNTOUCHED, "outcome": "unreachable", "before": None, "after": None, "note": "Timed out."},
    "waiting": {**UNTOUCHED, "outcome": "waiting", "after": None},
}


def write_change_run(results_dir, changes, kind="tune", **variables):
    """`changes` has, for each host's name, what differs from CHANGED. The facts are from before the change."""
    variable = {"timer_results_dir": str(results_dir), **variables}.get
    folder, run, _hosts = start_change(kind, read(RunSettings, variable))
    for name, differences in changes.items():
        change = {**CHANGED, **differences}
        facts = host_file(Host(name, clocksource=change["before"], calls=()), run_record(0))["host"]
        known = {**(facts if change["before"] else {}), **inventory_facts(variable)}
        folder.write_host(change_file(run, name, known, change))
    return folder
