"""Which to-do list a host belongs on, and the one cause and fix that put it there."""

from __future__ import annotations

import re

from ...module_utils.advice.advise import Advice
from ...module_utils.advice.next_source import rival_setter
from ...module_utils.advice.situation import situation_of
from ...module_utils.records.host import HostFacts
from ...module_utils.records.host_file import FindingRecord, HostFile
from ..findings.judging import ABOUT_THE_SOURCE, LOST_AT_BOOT
from ..runs.host_file import is_change
from .fleet import HostView, Need

_RUN_AGAIN = "Run the playbook again for these hosts."
_NETWORK_FAULTS = re.compile(
    "Connection (?:timed out|refused|reset|closed)|No route to host|Network is unreachable|Could not resolve hostname"
    "|Permission denied|HostView key verification failed"
)


def need_of(host: HostView, reason_to_stay: str | None) -> Need | None:
    """What a host needs, if anything. One with a reason to stay is not for tune."""
    change = host.record.get("change", {})
    note = change.get("note") or ""
    if change.get("drained"):
        fix = "Mend it, and run the same command again."
        return Need("investigate", "critical", "drained", "The host is still drained.", fix, note)
    if change.get("sick"):
        fix = "Mend it. Until then, no other failure domain is rebooted."
        return Need("investigate", "warning", "sick", "The host fails its health command.", fix, note)
    if change.get("outcome") == "waiting" and not is_change(host.record["run"]):
        return Need("remaining", "remaining", "remaining", "The host's turn never came.", _RUN_AGAIN, note)
    if host.facts["status"] != "ok":
        return _need_of_silent(host.facts)
    return _need_of_answered(host, reason_to_stay)


def _need_of_silent(host: HostFacts) -> Need:
    """The need of a host that failed, was unreachable, or was not reached before the run ended."""
    error = " ".join((host.get("error") or "No reason was recorded.").split())
    if host.get("pending"):
        return Need("unreachable", "failed", "not reached", error, _RUN_AGAIN)
    if host["status"] == "unreachable":
        cause = "The host is unreachable."
        if fault := _NETWORK_FAULTS.search(error):
            cause = f"The host is unreachable: {fault[0].lower()}."
        fix = "Check that it is up and that Ansible can log in, and run the playbook again."
        return Need("unreachable", "unreachable", "unreachable", cause, fix, error)
    return Need("investigate", "failed", "failed", error, "Mend that, and run the playbook again.")


def _need_of_answered(view: HostView, reason_to_stay: str | None) -> Need | None:
    """The need of a host that was looked at."""
    record, host, advice, problems = view.record, view.situation, view.advice, view.problems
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
        if obstacle := _obstacle(record, advice):
            return _for(mendable[0], "investigate", obstacle, advice.reference)
        if switches:
            return _for(mendable[0], "tune", advice.sentence, advice.reference)
        fix = f"Keep {advice.clocksource}, and have tune write it into the boot files."
        return _for(mendable[0], "tune", fix, advice.reference)
    if problems:
        worst = problems[0]
        fix, reference = worst.get("fix", ""), ""
        if advice and worst in of_source:
            fix, reference = fix or advice.sentence, advice.reference
        if reason_to_stay and advice and advice.action == "switch" and worst in (*of_source, *at_boot):
            fix = f"{reason_to_stay} Accept this too, or withdraw that and tune."
        return _for(worst, "investigate", fix.removeprefix("Investigate. "), reference)
    # A host that differs from its declared source comes this far only if that was accepted.
    if advice and switches and not host.wanted and not _obstacle(record, advice):
        cause = f"The host runs on {host.current}, which is safe here."
        return Need("optional", "ok", advice.rule, cause, advice.sentence, reference=advice.reference)
    return None


def _for(found: FindingRecord, todo: str, fix: str, reference: str) -> Need:
    level = "warning"
    if found["severity"] == "critical":
        level = "critical"
    elif found["id"] == "outlier":
        level = "outlier"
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
