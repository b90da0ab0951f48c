"""All that an audit reads from a host. It writes nothing, and needs no root."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, NamedTuple

from ..boot import manifest, query
from ..boot.files.root import Root
from ..facts.host import gather_host_facts
from ..kernel import cmdline
from ..kernel.counter_readers import running_readers
from ..kernel.log import journal_time, ring_time, tsc_lines, verdicts
from ..kernel.masking import masked
from ..kernel.ntp import KernelNtp, own_kernel_ntp, time_sync
from ..kernel.path_probe import CLOCK_REALTIME_COARSE, time_path
from ..kernel.sources import BOOT_STAND_IN
from ..kernel.sysfs import Sysfs, is_demoted
from ..records.audit import Audit
from ..records.host_file import Sections
from ..system.machine import LOCAL, Machine
from ..system.tree import Tree
from ..watch.events import utc, watch_events
from .setters import find_setters

# The rest of the next boot's command line stays on the host.
_TIME_ARGUMENTS = ("clocksource=", "clock=", "tsc=", "notsc", "hpet=", "nohpet", "no-kvmclock", "vdso=")


class Probe(NamedTuple):
    """What only a program on the host can find out. None where none could run."""

    path: str | None
    ntp: KernelNtp | None
    coarse_path: str | None = None


def own_probe() -> Probe:
    return Probe(time_path(), own_kernel_ntp(), time_path(CLOCK_REALTIME_COARSE))


def gather(path: Path = Path("/"), machine: Machine = LOCAL, probe: Callable[[], Probe] = own_probe) -> Sections:
    """The `host` and `audit` sections of a host file."""
    tree, sysfs = Tree(path, machine), Sysfs(path, machine)
    current, offered = sysfs.seen()
    if BOOT_STAND_IN in (current, *offered):
        sysfs.wait_out_boot()
    host, probed = gather_host_facts(path, machine), probe()
    listed = host["clocksource"]["available"]
    lacks_tsc = "tsc" in host["cpu_flags"] and ("tsc" not in listed or is_demoted("tsc", None, listed))
    audit: Audit = {
        "root": machine.identity().user_id == 0,
        "boot": tree.boot_id(),
        "path": probed.path,
        "coarse_path": probed.coarse_path,
        **_loss_of_tsc(tree, lacks_tsc=lacks_tsc),
        "time": time_sync(tree, probed.ntp),
    }
    if readers := running_readers(tree):
        audit["counter_readers"] = readers
    # A container's own boot files and units say nothing about the kernel that it runs on.
    if host["platform"] != "container":
        audit.update(boot_facts(Root(path, live=True, machine=machine)))
    return {"host": host, "audit": audit}


def _loss_of_tsc(tree: Tree, *, lacks_tsc: bool) -> Audit:
    has_journal = tree.exists("/run/systemd/journal")
    log, events = tsc_lines(tree, ask_journal=lacks_tsc and has_journal), watch_events(tree)
    found: Audit = {"kernel_log": log}
    if events:
        found["watch"] = events
    watched = next((event for event in events if event["event"] == "tsc_lost" and event["this_boot"]), None)
    if watched:
        # The watch remembers a line that the ring has dropped, and any user may read its log.
        found["kernel_log"] = log or verdicts([watched.get("reason", "")]) or log
        found["tsc_lost_at"] = {"time": watched["time"], "by": "watch"}
    elif log:
        seconds, by = None, "journal"
        if has_journal:
            seconds = journal_time(tree)
        if not seconds:
            seconds, by = ring_time(tree), "ring"
        if seconds:
            found["tsc_lost_at"] = {"time": utc(seconds), "by": by}
    return found


def boot_facts(root: Root) -> Audit:
    boot = query.next_boot(root)
    future = query.future(root)
    line = masked(boot.cmdline or "")
    arguments = [word for word in cmdline.arguments(line) if word.startswith(_TIME_ARGUMENTS)]
    unreadable: list[str] = []
    return {
        "next_boot": {
            "loader": boot.loader,
            "clocksource": boot.clocksource,
            "unit_clocksource": boot.unit_clocksource,
            "arguments": arguments,
            "future": future.kernels,
            "future_problem": future.problem,
            "problem": boot.problem,
        },
        "setters": find_setters(root, unreadable),
        "unreadable": unreadable[:20],
        "baked": manifest.read(root),
    }
