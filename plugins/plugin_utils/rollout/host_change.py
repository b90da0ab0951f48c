"""The controller's side of changing one running host: its steps, their order, and what follows a failure."""

from __future__ import annotations

import secrets
import time
from contextlib import contextmanager
from typing import Iterator

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import Before, ProcessDied, SickBeforehand, StepResult
from ...module_utils.switching.mark import Mark
from . import rate
from .rate import Rate, Reading
from .settings import Settings
from .standing import Standing
from .timing import BASELINE_SECONDS
from .visit import CLOSED, Closing, Vanished, Visit

_PULSES_PER_DELAY = 4


class HostChange:
    """Each public method is a host's whole turn, or the rest of one. It notes in `standing` what it did."""

    def __init__(self, visit: Visit, settings: Settings, standing: Standing) -> None:
        self._visit, self._host, self._settings, self._standing = visit, visit.host, settings, standing
        self._record, self._outlook = standing.change, standing.outlook
        self._switched = False

    def tune(self, *, canary: bool) -> None:
        name, boot, before = self._outlook["name"], self._outlook["boot"], self._outlook["before"]
        baseline = self._baseline()
        self._begin("tune", canary)
        with self._recovering(undo=True):
            with self._switch(name) as (token, switched):
                cost = self._soak(token, switched["ntp_offset"], self._host.read_clock(), baseline)
                persist = "none" if boot == "trial" else self._mark.persist
                if boot:
                    unproved = self._with_boot()._replace(before=before, baseline=list(baseline))
                    self._confirm(token, before, persist, opening=unproved)
                else:
                    self._confirm(token, before, persist, opening=self._held(), closing=self._at_rest())
            if boot:
                self._reboot()
                self._verify_boot()
            if token:
                self._record.update({"cost_before_ns": switched["cost_ns"], "cost_after_ns": cost})

    def finish_tune(self) -> None:
        """For a host that has come up from the reboot of a run that was cut off."""
        with self._recovering(undo=False):
            self._verify_boot()

    def revert(self, *, canary: bool, may_reboot: bool = True) -> None:
        """Unless it `may_reboot`, a reboot that was asked for stays owed."""
        inherited = self._visit.mark
        self._begin("revert", canary)
        with self._recovering(undo=False):
            # No check beforehand: a host that the source has made ill must be able to leave it.
            opening = self._with_boot() if self._outlook["boot"] or inherited or canary else None
            self._record["after"] = None
            reverted = self._visit.step("revert", force=self._settings.force, opening=opening)
            self._note_change(reverted["current"], reverted["files"])
            if self._mark.boot and may_reboot:
                self._reboot_plainly()
            else:
                owing = self._mark._replace(state="owes_boot", drained=False)
                self.return_to_service("The host was reverted, but then", owing if owing.boot else self._at_rest())

    def compare(self, *, canary: bool) -> None:
        self._begin("compare", canary)
        with self._recovering(undo=True):
            self._measure_sources()
            self._visit.step("run", closing=self._at_rest())

    def qualify(self, *, canary: bool) -> None:
        self._begin("qualify", canary)
        with self._recovering(undo=True):
            self._measure_sources()
            self._visit.note(self._with_boot())
            self._reboot_plainly()

    def recheck(self) -> None:
        """Ends a hold."""
        name = self._record["after"] or self._outlook["name"]
        if self._visit.mark is None:
            self._begin(self._outlook["goal"], canary=True)
        with self._recovering(undo=False):
            try:
                self._visit.step("soak", self._settings.health, name=name, seconds=0, closing=CLOSED)
            except Vanished:
                raise
            except FleetclockError as error:
                raise FleetclockError(f"{error} This showed after the hold, and the host was left as it is.") from error

    def abandon(self) -> None:
        """Puts the source and the boot files back as they were before the unproved change."""
        before = self._unproved
        given_up = self._mark._replace(boot=None, before=None, baseline=None, canary=False)
        self._record["after"] = None
        # Going back is no matter of judgement.
        self._visit.step("abandon", before=before, force=True, closing=given_up)
        self._record.update({"after": before["name"], "files": [], "soak_seconds": None})

    def return_to_service(self, when: str, closing: Closing) -> None:
        self.require_means(self._mark)
        drained, what = self._mark.drained, f"{when} the health command"
        self._visit.step("run", self._settings.health, what=what, closing=None if drained else closing)
        if drained:
            self._undrain(closing)

    def require_means(self, mark: Mark) -> None:
        """Refuses to call a host healthy or in service without the commands that the run which opened it had."""
        for needed, name in ((mark.checks_health, "health"), (mark.undrains and mark.drained, "undrain")):
            if needed and not getattr(self._settings, name):
                raise FleetclockError(
                    f"The earlier run had a clocksource_{name}_command, and this one has none. Set it."
                )

    @property
    def _mark(self) -> Mark:
        if self._visit.mark is None:
            raise AssertionError("The change has not begun.")
        return self._visit.mark

    @property
    def _unproved(self) -> Before:
        if self._mark.before is None:
            raise AssertionError("The mark has no change to go back from.")
        return self._mark.before

    def _begin(self, goal: str, canary: bool) -> None:
        settings, earlier = self._settings, self._visit.mark
        mark = Mark(
            "changing",
            goal,
            self._outlook["name"],
            persist=settings.persist if goal == "tune" else "none",
            checks_health=settings.health is not None,
            undrains=settings.undrain is not None,
            drained=earlier is not None and earlier.drained,
            canary=canary,
        )
        if earlier and not earlier.is_settled:
            mark = mark._replace(
                checks_health=mark.checks_health or earlier.checks_health, undrains=mark.undrains or earlier.undrains
            )
        self._visit.note(mark)

    def _baseline(self) -> Rate:
        """The clock's rate before the switch. For all but the first hosts, the time since their check is enough."""
        first = self._standing.clock or self._host.read_clock()
        needed = min(self._settings.soak_seconds / 2, BASELINE_SECONDS)
        self._host.wait(first.answered + needed - time.monotonic(), "timing the clock")
        return rate.rate_between(first, self._host.read_clock())

    def _note_change(self, source: str, files: list[str]) -> None:
        all_files = sorted({*self._record["files"], *files})
        self._record.update({"after": source, "files": all_files, "outcome": "changed"})

    def _with_boot(self) -> Mark:
        return self._mark._replace(boot=self._outlook["boot"], boot_id=self._outlook["before"]["boot_id"])

    def _held(self) -> Mark | None:
        if not self._mark.canary:
            return None
        proved = self._mark._replace(drained=False, boot=None, before=None, baseline=None, error=None)
        return proved._replace(state="held", held_since=time.time())

    def _at_rest(self) -> Closing:
        """For the last step of a turn."""
        return self._held() or CLOSED

    @contextmanager
    def _switch(self, name: str) -> Iterator[tuple[str | None, StepResult]]:
        """Gives the token, or None if the host already ran that source. The timer waits for as long as the body."""
        settings, token, uid = self._settings, secrets.token_hex(8), self._host.login_uid()
        self._visit.note(self._mark._replace(token=token))
        delay = settings.rollback_seconds
        with self._host.pulse(token, delay / _PULSES_PER_DELAY):
            self._record["after"] = None
            switched = self._visit.step(
                "switch", settings.health, name=name, force=settings.force, token=token, delay=delay, login_uid=uid
            )
            self._switched = True
            yield (token if switched["changed"] else None), switched

    def _soak(self, token: str | None, ntp_offset: float | None, start: Reading, baseline: Rate) -> float | None:
        """Returns what a reading of the time costs on the source."""
        name, seconds = self._mark.name, self._settings.soak_seconds
        soaked = self._visit.step(
            "soak", self._settings.health, name=name, token=token, seconds=seconds, ntp_offset=ntp_offset
        )
        observed = rate.rate_between(start, self._host.read_clock())
        try:
            warning = rate.judge(name, baseline, observed)
        except FleetclockError as error:
            if token is None:
                raise
            current = self._visit.step("roll_back", token=token)["current"]
            raise FleetclockError(f"{error} Rolled back to {current}; nothing was persisted.") from error
        for text in filter(None, [*soaked["notes"], warning]):
            self._host.warn(text)
        self._record["soak_seconds"] = seconds
        return soaked["cost_ns"]

    def _confirm(
        self, token: str | None, before: Before, persist: str, *, opening: Mark | None, closing: Closing | None = None
    ) -> None:
        name, force = self._mark.name, self._settings.force
        result = self._visit.step(
            "confirm",
            name=name,
            token=token,
            before=before,
            persist=persist,
            force=force,
            opening=opening,
            closing=closing,
        )
        self._note_change(name, result["files"])

    def _reboot(self) -> None:
        mark, settings = self._mark, self._settings
        out = mark._replace(state="on_trial" if mark.boot == "trial" else "drained", drained=not settings.disposable)
        drain = settings.drain if out.drained else None
        self.require_means(mark)
        if out.drained:
            self._visit.claim_drain(out)
        if drain and settings.drain_on == "controller":
            self._visit.step("run", opening=out)
            self._host.run_on_controller(drain, "The drain command")
            drain = None
        self._visit.step("prepare_boot", drain, name=mark.name, boot=mark.boot, force=settings.force, opening=out)
        self._record["after"] = None
        self._host.reboot(settings.reboot_timeout_seconds)

    def _reboot_plainly(self) -> None:
        self._reboot()
        booted = self._mark._replace(boot=None)
        # A disposable host was never drained, so this is its last step.
        closing = booted if booted.drained else self._at_rest()
        checked = self._visit.step("check_reboot", self._settings.health, boot_id=booted.boot_id, closing=closing)
        self._record.update({"after": checked["current"], "boot": "plain"})
        if booted.drained:
            self._undrain(self._at_rest())

    def _verify_boot(self) -> None:
        mark = self._mark
        self._visit.step("check_boot", name=mark.name, boot=mark.boot, boot_id=mark.boot_id, persist=mark.persist)
        # NTP is still settling after a boot, so its offset says nothing about the source.
        self._soak(None, None, self._host.read_clock(), Rate(*mark.baseline or rate.EXACT))
        proved = mark._replace(state="drained", boot=None, before=None, baseline=None)
        self._confirm(None, self._unproved, mark.persist, opening=None, closing=proved)
        self._record["boot"] = mark.boot
        self._undrain(self._at_rest())

    def _undrain(self, closing: Closing) -> None:
        undrain, what = self._settings.undrain, "The undrain command"
        try:
            if undrain and self._settings.drain_on == "controller":
                self._host.run_on_controller(undrain, what)
                undrain = None
            self._visit.step("run", undrain, what=what, closing=closing)
        except FleetclockError as error:
            raise type(error)(f"{error} The host is still drained.") from error

    def _measure_sources(self) -> None:
        before, waiting = self._outlook["before"], list(self._outlook["sources"])
        name = before["name"]
        try:
            self._host.measure(name)
            while waiting:
                name = waiting.pop(0)
                self._borrow(name, before)
        except FleetclockError as error:
            unreached = dict.fromkeys(waiting, f"It was not measured, because the run failed on {name}.")
            failed = {} if name == before["name"] else {name: str(error)}
            self._standing.left_out.update({**failed, **unreached})
            rest = f" Not measured: {', '.join(waiting)}." if waiting else ""
            raise type(error)(f"On {name}, the comparison failed: {str(error).rstrip('.')}.{rest}") from error

    def _borrow(self, name: str, before: Before) -> None:
        with self._switch(name) as (token, _switched):
            if token is None:
                raise FleetclockError(f"Something else had switched the host to {name}. Run this again.")
            try:
                self._host.measure(name)
            finally:
                found = self._host.end_switch(token)
        health, offered = self._settings.health, self._outlook["offered"]
        self._visit.step("give_back", health, name=name, token=token, before=before, offered=offered, found=found)
        self._record["after"] = before["name"]

    @contextmanager
    def _recovering(self, *, undo: bool) -> Iterator[None]:
        """After a failure the host is back as it was and healthy, or else it is marked as failed."""
        try:
            yield
        except FleetclockError as error:
            failure = self._recover(error, undo=undo)
            untouched = isinstance(error, SickBeforehand) and not self._switched and self._visit.mark is None
            if untouched or isinstance(error, ProcessDied):
                failure = type(error)(str(failure))
            if self._visit.mark:
                self._visit.fail(self._mark, str(failure), reachable=not isinstance(failure, Vanished))
            raise failure from error

    def _recover(self, error: FleetclockError, *, undo: bool) -> FleetclockError:
        mark, story = self._mark, str(error)
        unproved = mark.before is not None
        if isinstance(error, Vanished) and not (unproved and mark.drained):
            unconfirmed = undo and mark.token and not mark.drained
            return Vanished(story + (" A switch that was not confirmed goes back by itself." if unconfirmed else ""))
        try:
            if unproved:
                self._visit.step("roll_back", token=mark.token)
                self.abandon()
                story += " The source and the boot files are back as they were."
                story += " The undrain command was not run." if mark.drained and mark.undrains else ""
            if undo and not mark.drained:
                health = self._settings.health if self._switched else None
                what = "With the change undone, the health command"
                before = self._outlook["before"]
                back = self._visit.step("roll_back", health, token=mark.token, what=what, before=before, closing=CLOSED)
                self._record["after"] = back["current"]
        except ProcessDied as death:
            # The host has gone back, and only then found the death.
            return ProcessDied(story if str(death) in story else f"{story} {death}")
        except Vanished as gone:
            return Vanished(f"{story} {_cure(mark) if mark.drained else gone}")
        except FleetclockError as worse:
            told = str(worse) in story
            return FleetclockError(story if told else f"{story} Putting the host back failed too: {worse}")
        return FleetclockError(story)


def _cure(mark: Mark) -> str:
    if mark.boot == "trial":
        return "The host has not come back. Power-cycle it: the trial entry boots only once."
    return "The host has not come back. Its boot files hold the change."
