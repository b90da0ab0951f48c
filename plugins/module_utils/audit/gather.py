"""All that an audit reads from a host. It writes nothing, and needs no root."""

from __future__ import annotations

import os
from pathlib import Path

from ..boot import manifest, query
from ..boot.files.root import Root
from ..facts.host import gather_host_facts, without_secrets
from ..kernel import cmdline
from ..kernel.path_probe import time_path
from ..kernel.sources import BOOT_STAND_IN
from ..kernel.sysfs import Sysfs, is_demoted
from ..kernel.time_sync import time_sync
from ..kernel.tsc_log import tsc_lines
from ..records.audit import Audit
from ..records.host_file import Sections
from ..system.tree import Tree
from .setters import find_setters

# The rest of the next boot's command line stays on the host.
_TIME_ARGUMENTS = ("clocksource=", "clock=", "tsc=", "notsc", "hpet=", "nohpet", "no-kvmclock", "vdso=")


def gather(path: Path = Path("/")) -> Sections:
    """The `host` and `audit` sections of a host file."""
    tree = Tree(path)
    current, offered = Sysfs(path).seen()
    if BOOT_STAND_IN in (current, *offered):
        Sysfs(path).wait_out_boot()
    host = gather_host_facts(path)
    listed = host["clocksource"]["available"]
    lacks_tsc = "tsc" in host["cpu_flags"] and ("tsc" not in listed or is_demoted("tsc", None, listed))
    log = tsc_lines(path, ask_journal=lacks_tsc and tree.exists("/run/systemd/journal"))
    audit: Audit = {
        "root": os.geteuid() == 0,
        "boot": tree.boot_id(),
        "path": time_path(),
        "kernel_log": log,
        "time": time_sync(tree),
    }
    # A container's own boot files and units say nothing about the kernel that it runs on.
    return {"host": host, "audit": audit if host["platform"] == "container" else {**audit, **boot_facts(path)}}


def boot_facts(path: Path) -> Audit:
    root = Root(path, live=True)
    boot = query.next_boot(root)
    arguments = [word for word in cmdline.arguments(boot.cmdline or "") if word.startswith(_TIME_ARGUMENTS)]
    unreadable: list[str] = []
    return {
        "next_boot": {
            "loader": boot.loader,
            "clocksource": boot.clocksource,
            "unit_clocksource": boot.unit_clocksource,
            "arguments": arguments,
            "future": query.future(root),
            "problem": boot.problem and without_secrets(boot.problem),
        },
        "setters": find_setters(root, unreadable),
        "unreadable": unreadable[:20],
        "baked": manifest.read(root),
    }
