"""Which to-do list a host belongs on, and the one cause and fix that put it there."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence

from ...module_utils.advice.advise import Advice
from ...module_utils.advice.next_source import rival_setter
from ...module_utils.advice.situation import situation_of
from ...module_utils.records.host_file import FindingRecord, HostFile
from ..findings.unheeded import ABOUT_THE_SOURCE, LOST_AT_BOOT

# In the order of the report. Hosts on all but the last need attention.
LISTS = ("tune", "investigate", "unreachable", "optional")
_NETWORK_FAULTS = re.compile(
    "Connection (?:timed out|refused|reset|closed)|No route to host|Network is unreachable|Could not resolve hostname"
    "|Permission denied|Host key verification failed"
)


class Need(NamedTuple):
    todo: str
    # One of the page's levels, and the finding's id or the like.
    level: str
    about: str
    cause: str
    fix: str
    evidence: str = ""
    reference: str = ""


def need_of_silent(record: HostFile) -> Need:
    """For a host that failed, or was not reached."""
    host = record["host"]
    error = " ".join((host.get("error") or "No reason was recorded.").split())
    if host.get("pending"):
        return Need("unreachable", "failed", "not reached", error, "Run the playbook again for these hosts.")
    if host["status"] == "unreachable":
        fault = _NETWORK_FAULTS.search(error)
        cause = f"The host could not be reached{f': {fault[0].lower()}' if fault else ''}."
        fix = "Check that it is up and that Ansible can log in, and run the playbook again."
        return Need("unreachable", "unreachable", "unreachable", cause, fix, error)
    return Need("investigate", "failed", "failed", error, "Mend that, and run the playbook again.")


def need_of(
    record: HostFile, advice: Advice | None, problems: Sequence[FindingRecord], reason_to_stay: str | None
) -> Need | None:
    """`problems` are the warnings and worse that stand, worst first. A host with a reason to stay is not for tune."""
    host = situation_of(record)
    of_source = [found for found in problems if found["id"] in ABOUT_THE_SOURCE]
    at_boot = [found for found in problems if found["id"] in LOST_AT_BOOT]
    action = advice.action if advice and not reason_to_stay and not host.is_left_out else None
    switches = action == "switch"
    mendable = []
    if switches:
        mendable = [*of_source, *at_boot]
    elif action == "keep":
        mendable = at_boot
    if advice and mendable:
        obstacle = _obstacle(record, advice)
        lasting = f"Keep {advice.clocksource}, and have tune write it into the boot files."
        fix = obstacle or (advice.sentence if switches else lasting)
        return _for(mendable[0], "investigate" if obstacle else "tune", fix, advice.reference)
    if problems:
        advised = advice if advice and problems[0]["id"] in ABOUT_THE_SOURCE else None
        fix = problems[0].get("fix") or (advised.sentence if advised else "")
        if reason_to_stay and advice and advice.action == "switch" and problems[0] in (*of_source, *at_boot):
            fix = f"{reason_to_stay} Accept this too, or withdraw that and tune."
        return _for(problems[0], "investigate", fix.removeprefix("Investigate. "), advised.reference if advised else "")
    # A host that differs from its declared source comes this far only if that was accepted.
    if advice and switches and not host.wanted and not _obstacle(record, advice):
        cause = f"The host runs on {host.current}, which is safe here."
        return Need("optional", "ok", advice.rule, cause, advice.sentence, reference=advice.reference)
    return None


def _for(found: FindingRecord, todo: str, fix: str, reference: str) -> Need:
    level = "critical" if found["severity"] == "critical" else "outlier" if found["id"] == "outlier" else "warning"
    return Need(todo, level, found["id"], found["message"], fix, found.get("evidence", ""), reference)


def _obstacle(record: HostFile, advice: Advice) -> str | None:
    """Why tune cannot mend the host. One host that it refuses would stop it for the whole list."""
    host, audit, wanted = situation_of(record), record.get("audit", {}), advice.clocksource
    if host.in_container:
        return f"This is a container. Tune the machine whose kernel it shares to {wanted}."
    if host.declared.get("persist") == "none":
        return None
    if rival := rival_setter(host, audit, wanted):
        return f"{rival['path']} sets {rival['clocksource']} at boot, and has the last word. Take that out, then tune."
    problem = audit.get("next_boot", {}).get("problem")
    if problem and audit.get("root") and host.declared.get("persist") != "unit":
        return f"It should boot on {wanted}, but tune cannot edit its boot files. {problem}"
    return None
