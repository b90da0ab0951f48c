"""A host's check before any turn: first whatever an earlier run left open there, then what this run would do."""

from __future__ import annotations

import hashlib
import time
from typing import cast

from ...module_utils.boot.unit import AUTO
from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import Outlook, StepResult
from ...module_utils.switching.mark import Mark
from ..findings.acceptance import accepted_findings, reason_to_stay
from . import counter
from .host_change import HostChange
from .ledger import LedgerEntry, Who, left
from .machine import Kind
from .settings import Settings
from .standing import Board, Standing
from .visit import CLOSED, Host, Vanished, Visit, options_of

_DRAIN_UNUSED = (
    "clocksource_drain_command runs only before a reboot, and clocksource_reboot is not set, so the host is changed "
    "while it is in service."
)


class Survey:
    def __init__(self, board: Board, host: Host, settings: Settings, standing: Standing) -> None:
        rollout = board.rollout.require()
        self._board, self._terms, self._ledger = board, rollout.terms, rollout.ledger
        self._host, self._settings, self._standing, self._member = host, settings, standing, standing.member
        # What is wrong with a host that could still be examined.
        self._trouble: str | None = None
        self._was_mended = False

    def run(self) -> None:
        """Fills in the standing. Raises if the host is refused or out of reach."""
        self._note_settings()
        self._refuse_controller(None)
        self._member.unwell = True
        if self._host.name in self._terms.written_off and not self._terms.check_mode:
            self._host.step("run", closing={})
        found = self._preflight(unless_open=True)
        self._standing.check_cost = self._host.step_cost
        self._member.unwell = False
        self._refuse_controller(found["boot_id"])
        self._standing.who = who = Who(self._host.name, self._host.address, found["machine"])
        self._standing.kernel = found["kernel"]
        entry = self._own_entry(who, found)
        if found["mark"] or entry:
            if self._board.mender(found["kernel"]).agree(who.name) != who.name:
                # It has another name in this run, under which it is seen to.
                self._standing.status, self._standing.error = "ok", None
                return
            self._see_to(who, found, entry)
            found = self._preflight(unless_open=False)
        found = self._unless_accepted(found)
        self._check_health(found)
        self._describe(self._outlook(found), found.get("loader"))

    def _note_settings(self) -> None:
        settings, member = self._settings, self._member
        member.goal, member.domain, member.disposable = settings.goal, settings.domain, settings.disposable
        member.batch_max, member.hold_seconds = settings.batch_max, settings.hold_seconds
        self._standing.facts = settings.inventory_facts
        self._standing.soak_seconds = settings.soak_seconds
        asked = settings._replace(inventory_facts={})
        self._standing.settings_digest = hashlib.sha256(ascii(asked).encode()).hexdigest()

    def _preflight(self, *, unless_open: bool) -> StepResult:
        settings = self._settings
        wanted = {name: getattr(settings, name) for name in ("name", "persist", "reboot", "force", "compare")}
        step = "compare" if settings.goal == "qualify" else settings.goal
        return self._host.step(f"preflight_{step}", unless_open=unless_open, **wanted)

    def _own_entry(self, who: Who, found: StepResult) -> LedgerEntry | None:
        entry = self._ledger.entry_of(who, has_mark=bool(found["mark"]))
        if entry is None:
            return None
        if other_run := self._ledger.in_other_hands(entry):
            raise FleetclockError(other_run)
        self._standing.entry = str(entry.path)
        if who.name not in self._terms.written_off:
            return entry
        if not self._terms.check_mode:
            self._ledger.remove(entry.path)
        return None

    def _see_to(self, who: Who, found: StepResult, entry: LedgerEntry | None) -> None:
        """Never drains or reboots. It ends with the host in service and healthy, or else still open."""
        mark = _joined(Mark(**found["mark"]) if found["mark"] else None, entry)
        story = left(who.name, mark)
        self._member.reopened = not mark.is_settled
        if self._terms.check_mode:
            self._standing.mark = mark
            self._host.warn(f"{story}. A real run would see to that first.")
            return
        self._host.warn(f"{story}. Seeing to that first.")
        visit = Visit(self._host, who, self._ledger, mark, needs_ledger=self._settings.goal != "revert")
        try:
            if found["going_down"] and mark.drained and found["boot_id"] == mark.boot_id:
                raise FleetclockError(f"{story}, and it is shutting down. Run this again when it is back.")
            self._mend(visit, mark, found, entry)
        except Vanished as error:
            raise Vanished(f"{error} {story}.") from error
        finally:
            self._standing.mark = visit.mark
            self._member.open = visit.mark is not None and not visit.mark.is_settled
            self._member.drained = visit.mark is not None and visit.mark.drained

    def _mend(self, visit: Visit, mark: Mark, found: StepResult, entry: LedgerEntry | None) -> None:
        change, story = HostChange(visit, self._settings, self._standing), left(self._host.name, mark)
        rebooted = found["boot_id"] != mark.boot_id
        try:
            # A revert takes the change back even where it cannot then close the mark.
            if self._settings.goal != "revert":
                change.require_means(mark)
            visit.take_over(mark, entry)
        except FleetclockError as error:
            raise FleetclockError(f"{story}. {error}") from error
        try:
            if rebooted and mark.before and self._can_finish(mark, found["booted_trial"]):
                self._standing.change.update({"before": mark.before["name"], "persist": mark.persist})
                change.finish_tune()
            else:
                self._put_back(visit, change, mark, rebooted=rebooted)
            self._was_mended = True
        except Vanished:
            raise
        except FleetclockError as error:
            visit.fail(visit.mark or mark, str(error), reachable=True)
            self._trouble = f"{story}. {error}"

    def _can_finish(self, mark: Mark, booted_trial: str | None) -> bool:
        settings = self._settings
        still_wanted = settings.goal == "tune" and settings.name in (mark.name, AUTO)
        came_up = mark.state == "drained" or (mark.state == "on_trial" and booted_trial == mark.name)
        return came_up and still_wanted and settings.persist == mark.persist

    def _put_back(self, visit: Visit, change: HostChange, mark: Mark, *, rebooted: bool) -> None:
        visit.step("roll_back", token=mark.token)
        if mark.before is not None:
            change.abandon()
        mark = visit.mark or mark
        goes_on = mark.goal == self._settings.goal
        in_service = mark._replace(drained=False, error=None)
        if goes_on and mark.goal == "revert" and mark.boot and not rebooted and self._settings.reboot:
            change.return_to_service("Now", in_service._replace(state="owes_boot"))
        elif goes_on and mark.canary:
            # The time between two runs counts, unless the canary has been in trouble since.
            since = mark.held_since if mark.state == "held" else None
            held = in_service._replace(state="held", boot=None, held_since=since or time.time())
            change.return_to_service("Now", held)
        else:
            change.return_to_service("Now", CLOSED)

    def _unless_accepted(self, found: StepResult) -> StepResult:
        """`auto` does not move a host off a source on which its owners have chosen to stay."""
        settings = self._settings
        would_act = "refusal" in found or found["changed"]
        if not (would_act and settings.goal == "tune" and settings.name == AUTO and settings.acknowledgements):
            return found
        accepted = accepted_findings(settings.acknowledgements)
        if not accepted:
            return found
        as_it_is = self._host.step("preflight_as_it_is")
        audited = as_it_is.pop("audited")
        audited["host"].update({**settings.inventory_facts, "name": self._host.name})
        reason = reason_to_stay(audited, accepted)
        if reason is None:
            return found
        found.pop("refusal", None)
        return {**found, **as_it_is, "left_alone": reason}

    def _check_health(self, found: StepResult) -> None:
        """A host that is due is checked in its turn, which is too late only if another one reboots before that."""
        settings, member, ours = self._settings, self._member, found.get("our_choice")
        # The kernel has dropped our choice, and the host can no longer be given it.
        member.harmed = "refusal" in found and ours not in (None, found.get("current"))
        checked_in_turn = found.get("changed") and not (self._terms.reboots and self._terms.selected > 1)
        if not settings.health or settings.disposable or self._terms.check_mode or self._was_mended:
            return
        if checked_in_turn and not member.open:
            return
        try:
            self._host.step("run", what="The health command", **options_of(settings.health))
        except Vanished:
            raise
        except FleetclockError as error:
            member.unwell, member.harmed = True, ours is not None
            self._standing.change["sick"] = True
            self._trouble = self._trouble or f"{error} This run has not touched the host."

    def _outlook(self, found: StepResult) -> Outlook:
        if "refusal" in found:
            raise FleetclockError(" ".join(filter(None, [found["refusal"], self._trouble])))
        goal, mark = self._settings.goal, self._standing.mark
        outlook: Outlook = {**cast(Outlook, found), "goal": goal}
        self._standing.facts = {**outlook.pop("facts"), **self._standing.facts}
        # A revert that was cut off has restored the files, so they no longer show that a reboot is owed.
        owed = mark and mark.goal == goal == "revert" and mark.boot and mark.boot_id == found["boot_id"]
        if goal == "qualify" or (owed and self._settings.reboot):
            outlook.update({"boot": "plain", "changed": True})
        if counter.moves_to_tsc(goal, outlook):
            outlook = counter.judged(outlook, self._host.check_counter(), force=self._settings.force)
        for note in outlook.pop("notes"):
            self._host.warn(note)
        return outlook

    def _describe(self, outlook: Outlook, loader: str | None) -> None:
        settings, standing, member = self._settings, self._standing, self._member
        source, wanted = outlook["before"]["name"], outlook["changed"] or settings.goal == "compare"
        # Only a revert goes on with a host in trouble, since it may be the cure.
        member.due = wanted and (self._trouble is None or settings.goal == "revert")
        member.held = not wanted and standing.mark is not None and standing.mark.state == "held"
        member.switches, member.reboots = outlook["name"] != source, outlook["boot"] is not None
        member.kind = Kind(
            instance_type=standing.facts.get("instance_type") or outlook["instance_type"],
            system=standing.facts.get("os"),
            loader=loader,
            target=outlook["name"] if settings.goal == "tune" else settings.goal,
            persist=settings.persist,
            reboot=settings.reboot,
        )
        standing.outlook.update(outlook)
        standing.left_out.update(outlook.get("left_out", {}))
        record = standing.change
        record.update({"before": record["before"] or source, "after": source})
        record["persist"] = settings.persist if settings.goal == "tune" else "none"
        if "left_alone" in outlook:
            record.update({"outcome": "left_alone", "note": outlook["left_alone"]})

        if member.due or member.held:
            standing.status, standing.error = "waiting", None
            self._prepare_turn()
        elif self._trouble and (wanted or member.open or member.harmed):
            standing.status, standing.error = "failed", self._trouble
        else:
            standing.status, standing.error = "ok", None
            if self._trouble:
                record.update({"outcome": "left_alone", "note": self._trouble})

    def _prepare_turn(self) -> None:
        settings = self._settings
        if settings.drain and self._member.switches and not settings.reboot:
            self._host.warn(_DRAIN_UNUSED)
        if settings.goal == "tune" and not self._terms.check_mode:
            self._standing.clock = self._host.read_clock()

    def _refuse_controller(self, boot_id: str | None) -> None:
        sign = self._host.is_controller(boot_id)
        if sign and not self._settings.allow_local:
            raise FleetclockError(
                f"{sign}, so this would change the controller itself. Name an inventory with -i, edit an image with "
                "clocksource_root, or set clocksource_allow_local=true if you do mean this machine."
            )
        if sign and self._settings.reboot and self._settings.goal != "compare":
            raise FleetclockError("The controller cannot check its own reboot. Leave out clocksource_reboot.")


def _joined(on_host: Mark | None, entry: LedgerEntry | None) -> Mark:
    """Only the host's own copy proves that a change is unproved. Either may be the one that knows of a drain."""
    if on_host and entry:
        return on_host._replace(drained=on_host.drained or entry.mark.drained, token=entry.mark.token or on_host.token)
    if entry:
        return entry.mark._replace(boot=None, before=None)
    if on_host is None:
        raise AssertionError("There is no mark.")
    return on_host
