"""Audits one host through its shell, usually in one round trip, and writes its file."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..module_utils.records.host_file import AfterReboot, Answer, HostFile, Sections
from ..plugin_utils.build.c_program import Probes
from ..plugin_utils.findings.finding import rank
from ..plugin_utils.findings.judging import findings_for
from ..plugin_utils.live_run.census import take_census
from ..plugin_utils.live_run.visit import VisitAction
from ..plugin_utils.runs.host_file import merge_sections
from ..plugin_utils.runtime.action import warn
from ..plugin_utils.runtime.scratch import Scratch
from ..plugin_utils.runtime.watchdog import GivenUp
from ..plugin_utils.shell.audit import audit
from ..plugin_utils.shell.machine import ShellMachine

_SECONDS = 120
# A time daemon needs some minutes after a boot.
_PASSING = ("time-unsynchronised", "clock-rate")


class Arguments(NamedTuple):
    after_reboot: bool = False


class ActionModule(VisitAction[Arguments]):
    _no_probe = ""

    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        probes = Probes(Scratch.of_command().path, self.setting("timer_bench_cache_dir"))
        with self.shell(seconds=_SECONDS, doing="auditing") as send:
            sections = audit(send, probes.in_use(), partial(self._probe, probes))
        if sections["audit"]["path"] is None:
            sections = self._with_python(sections)
        if arguments.after_reboot:
            return {"reboot": _since(record, sections)}
        answer: Answer = {"host": sections["host"], "audit": sections["audit"]}
        if seconds := self.setting("timer_bench_census_seconds"):
            merge_sections(answer, take_census(self, seconds, answer))
        return answer

    def _probe(self, probes: Probes, build: str) -> bytes | None:
        try:
            return probes.get(build)
        except FleetclockError as error:
            self._no_probe = str(error)
            return None

    def _with_python(self, sections: Sections) -> Sections:
        """Audits the host again in Python, if it has one, where our probe cannot be built or run."""
        try:
            found = self.call_module("timer_inspect", {}, seconds=_SECONDS, doing="auditing")
        except GivenUp:
            raise
        except FleetclockError:
            # A Python that is missing or broken is no failure of the audit. A login that has stopped working is.
            with self.shell(seconds=_SECONDS, doing="auditing") as send:
                ShellMachine(send).identity()
            if self._no_probe:
                warn(f"The path of a clock read is not known. {self._no_probe}")
            return sections
        return found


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
