"""The controller's side of changing one running host: which steps it takes, and in what order."""

from __future__ import annotations

import time
from typing import Any, Mapping, Protocol

from ...module_utils.errors import FleetclockError
from . import rate
from .rate import Rate, Reading

Result = Mapping[str, Any]
_MAX_BASELINE_SECONDS = 5


class Vanished(FleetclockError):
    """The connection to the host failed."""


class Host(Protocol):
    def step(self, step: str, **arguments: Any) -> Result: ...

    def read_clock(self) -> Reading: ...

    def warn(self, text: str) -> None: ...


class Change:
    """`outlook` is what the host's preflight returned; `earlier` is the result of the step that began the work."""

    def __init__(self, host: Host, settings: Result, outlook: Result, earlier: Result) -> None:
        self._host, self._settings, self._outlook, self._earlier = host, settings, outlook, earlier
        self._name = outlook["name"]
        self._health = {
            "command": settings["health_command"],
            "attempts": settings["health_attempts"],
            "timeout": settings["health_timeout_seconds"],
        }

    def switch(self) -> Result:
        first = self._host.read_clock()
        time.sleep(min(self._settings["soak_seconds"] / 2, _MAX_BASELINE_SECONDS))
        switched = self._switch(self._name)
        start = self._host.read_clock()
        baseline = rate.rate_between(first, start)
        self._soak(switched["token"], switched["ntp_offset"], start, baseline)
        on_trial = self._outlook["boot"] == "trial"
        confirmed = self._confirm(switched["token"], "none" if on_trial else self._settings["persist"])
        return {"changed": switched["changed"] or confirmed["changed"], "baseline": list(baseline)}

    def prepare_boot(self) -> Result:
        boot, force = self._outlook["boot"], self._settings["force"]
        return self._host.step("prepare_boot", name=self._name, boot=boot, force=force, **self._command("drain"))

    def verify_boot(self) -> Result:
        if self._settings["goal"] == "revert":
            return self._check_health("After the reboot")
        persist = self._settings["persist"]
        self._host.step("check_boot", name=self._name, boot=self._outlook["boot"], persist=persist)
        # NTP is still settling after a boot, so its offset says nothing about the source.
        self._soak(None, None, self._host.read_clock(), Rate(*self._earlier["baseline"]))
        return self._confirm(None, persist)

    def undrain(self) -> Result:
        return self._host.step("run", what="The undrain command", **self._command("undrain"))

    def abandon(self) -> Result:
        """Always fails, with the earlier error and what became of the host."""
        cause = self._earlier["error"]
        try:
            self._host.step("abandon", before=self._outlook["before"], force=self._settings["force"])
        except Vanished as error:
            on_trial = self._outlook["boot"] == "trial"
            cure = "Power-cycle it: the trial entry boots only once." if on_trial else "Its boot files hold the change."
            raise Vanished(f"{cause} The host has not come back. {cure}") from error
        except FleetclockError as error:
            raise FleetclockError(f"{cause} Putting the host back failed too: {error}") from error
        drained = " The undrain command was not run." if self._settings["undrain_command"] else ""
        raise FleetclockError(f"{cause} The source and the boot files are back as they were.{drained}")

    def recheck(self) -> Result:
        try:
            return self._host.step("watch", name=self._name, seconds=0, **self._health)
        except FleetclockError as error:
            raise FleetclockError(f"{error} This showed after the hold, and the host was left as it is.") from error

    def revert(self) -> Result:
        # No check beforehand: a host that the source has made ill must be able to leave it.
        reverted = self._host.step("revert")
        self._check_health("The host was reverted, but then")
        return reverted

    def borrow(self) -> Result:
        switched = self._switch(self._earlier["name"], busy_lock=self._earlier["busy_lock"])
        return {"changed": switched["changed"], "name": self._earlier["name"], "token": switched["token"]}

    def give_back(self) -> Result:
        if self._earlier["token"] is None:
            raise FleetclockError(f"Something else had switched the host to {self._earlier['name']}. Run this again.")
        return self._host.step("give_back", name=self._earlier["name"], token=self._earlier["token"], **self._health)

    def _switch(self, name: str, busy_lock: str | None = None) -> Result:
        delay, force = self._settings["rollback_seconds"], self._settings["force"]
        return self._host.step("switch", name=name, force=force, delay=delay, busy_lock=busy_lock, **self._health)

    def _soak(self, token: str | None, ntp_offset: float | None, start: Reading, baseline: Rate) -> None:
        seconds = self._settings["soak_seconds"]
        self._host.step("watch", name=self._name, token=token, seconds=seconds, ntp_offset=ntp_offset, **self._health)
        observed = rate.rate_between(start, self._host.read_clock())
        try:
            warning = rate.judge(self._name, baseline, observed)
        except FleetclockError as error:
            if token is None:
                raise
            current = self._host.step("roll_back", token=token)["current"]
            raise FleetclockError(f"{error} Rolled back to {current}; nothing was persisted.") from error
        if warning:
            self._host.warn(warning)

    def _confirm(self, token: str | None, persist: str) -> Result:
        before, force = self._outlook["before"], self._settings["force"]
        return self._host.step("confirm", name=self._name, token=token, before=before, persist=persist, force=force)

    def _check_health(self, when: str) -> Result:
        if not self._health["command"]:
            return {}
        return self._host.step("run", what=f"{when} the health command", **self._health)

    def _command(self, name: str) -> dict[str, Any]:
        return {"command": self._settings[f"{name}_command"], "timeout": self._settings["reboot_timeout_seconds"]}
