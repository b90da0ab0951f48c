"""No host is moved to tsc without a look at its counter."""

from __future__ import annotations

import base64

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import CounterCheck, Outlook
from ...module_utils.switching.counter import UNCHECKED
from ..build.c_program import build_c
from ..build.cache import BuildCache
from .visit import Host


def moves_to_tsc(goal: str, outlook: Outlook) -> bool:
    """A revert only gives back what the host had."""
    if goal in ("compare", "qualify"):
        return "tsc" in outlook["sources"]
    return bool(goal == "tune" and outlook["name"] == "tsc" != outlook["before"]["name"])


def gather_evidence(host: Host, build: str, cache_dir: str, max_workers: int) -> CounterCheck:
    try:
        program = build_c(BuildCache(cache_dir), build).read_bytes()
    except (FleetclockError, OSError) as error:
        return {"verdict": UNCHECKED, "summary": str(error)}
    return host.step("preflight_counter", program=base64.b64encode(program).decode(), max_workers=max_workers)


def judged(outlook: Outlook, evidence: CounterCheck, *, force: bool) -> Outlook:
    """The outlook, with a note or without tsc. Only a proved fault refuses."""
    verdict, summary = evidence["verdict"], evidence["summary"]
    if verdict == "faulty" and not force:
        refusal = (
            f"This host's counter is faulty, so tsc is unsafe. {summary} Look for a firmware or hypervisor update. "
            "To go ahead all the same, set clocksource_force."
        )
        if "sources" not in outlook:
            raise FleetclockError(refusal)
        sources = [name for name in outlook["sources"] if name != "tsc"]
        left_out = {**outlook["left_out"], "tsc": refusal}
        return {**outlook, "changed": bool(sources or outlook.get("boot")), "sources": sources, "left_out": left_out}
    notes = {
        "sound": [],
        "faulty": [f"Moving to tsc, as forced, though the counter is faulty. {summary}"],
        "inconclusive": [f"The counter is not proved sound. {summary}"],
        UNCHECKED: [f"The counter could not be checked: {summary.rstrip('.')}. Only the soak will test tsc."],
    }
    return {**outlook, "counter": evidence, "notes": [*outlook["notes"], *notes[verdict]]}
