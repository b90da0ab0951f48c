"""Work that every host's worker would repeat. Ansible loads an action plugin before it forks, so they inherit it."""

from __future__ import annotations

import gc

from ...module_utils.records.host_file import HostFile
from ..findings.judging import judge_host
from ..runs.host_file import new_host_file
from ..runs.shapes import shaped
from ..settings.specs import specs_of


def warm_up() -> None:
    """Loads the rules, and builds the host file's checker and the settings' specs."""
    record = new_host_file({"id": "", "started": "1970-01-01T00:00:00Z"}, "")
    record["host"]["clocksource"] = {"current": "tsc", "available": ["tsc"]}
    judge_host(shaped(HostFile, record))
    specs_of("timer_bench")
    # A worker's collector would otherwise walk all of these objects, and so make its own copy of their pages.
    gc.freeze()
