"""Audits one host in one round trip, and writes its file."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.advice.situation import part
from ..module_utils.errors import FleetclockError
from ..plugin_utils.findings.finding import rank
from ..plugin_utils.findings.judging import findings_for
from ..plugin_utils.recording.action import RecordingAction
from ..plugin_utils.runs.host_file import HostFile

_SECONDS = 120
# A time daemon needs some minutes after a boot.
_PASSING = ("time-unsynchronised", "clock-rate")


class ActionModule(RecordingAction):
    ARGUMENT_SPEC: ClassVar[dict[str, dict[str, Any]]] = {
        "run": {"type": "dict", "required": True},
        "after_reboot": {"type": "bool", "default": False},
    }

    def collect(self, record: HostFile, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        sections = self.call_module("timer_inspect", {}, task_vars, seconds=_SECONDS, doing="auditing")
        return {"reboot": _since(record, sections)} if arguments["after_reboot"] else sections


def _since(first: HostFile, second: dict[str, Any]) -> dict[str, Any]:
    if second["audit"]["boot"] == part(first, "audit").get("boot"):
        raise FleetclockError("The host did not reboot. Check that its user may run shutdown as root.")
    known = {found["id"] for found in first["findings"] if rank(found["severity"])}.union(_PASSING)
    findings = findings_for({**second, "measurements": []})
    return {
        "clocksource": second["host"]["clocksource"]["current"],
        "available": second["host"]["clocksource"]["available"],
        "findings": [found for found in findings if rank(found["severity"]) and found["id"] not in known],
    }
