"""Audits one host in one round trip, and writes its file."""

from __future__ import annotations

from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.records.host_file import AfterReboot, Answer, HostFile, Sections
from ..plugin_utils.findings.finding import rank
from ..plugin_utils.findings.judging import findings_for
from ..plugin_utils.recording.action import RecordingAction
from ..plugin_utils.recording.open_run import OpenRun

_SECONDS = 120
# A time daemon needs some minutes after a boot.
_PASSING = ("time-unsynchronised", "clock-rate")


class Arguments(NamedTuple):
    run: OpenRun
    after_reboot: bool = False


class ActionModule(RecordingAction[Arguments]):
    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        sections = self.call_module("timer_inspect", {}, seconds=_SECONDS, doing="auditing")
        return {"reboot": _since(record, sections)} if arguments.after_reboot else sections


def _since(first: HostFile, second: Sections) -> AfterReboot:
    if second["audit"]["boot"] == first.get("audit", {}).get("boot"):
        raise FleetclockError("The host did not reboot. Check that its user may run shutdown as root.")
    known = {found["id"] for found in first["findings"] if rank(found["severity"])}.union(_PASSING)
    findings = findings_for({"host": second["host"], "audit": second["audit"], "measurements": []})
    return {
        "clocksource": second["host"]["clocksource"]["current"],
        "available": second["host"]["clocksource"]["available"],
        "findings": [found for found in findings if rank(found["severity"]) and found["id"] not in known],
    }
