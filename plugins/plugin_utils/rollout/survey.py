"""A host's check before any turn: first whatever an earlier run left open there, then what this run would do."""

from __future__ import annotations

from typing import NamedTuple, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import Outlook, StepResult, WhatIsOpen
from ...module_utils.switching.mark import Mark
from . import counter
from .host_change import HostChange
from .ledger import Ledger, left, ways_out
from .machine import Member
from .settings import Goal, Settings
from .standing import Standing
from .visit import CLOSED, Host, Vanished, Visit


class Terms(NamedTuple):
    """What holds for all hosts of a run."""

    goal: Goal
    check_mode: bool = False
    # Some host may be rebooted while another one is relied on.
    reboots_among_others: bool = False
    written_off: tuple[str, ...] = ()


class Survey:
    def __init__(self, host: Host, settings: Settings, terms: Terms, ledger: Ledger, standing: Standing) -> None:
        self._host, self._settings, self._terms, self._ledger = host, settings, terms, ledger
        self._standing = standing
        self._visit = Visit(host, ledger, None)
        self._change = HostChange(self._visit, settings, standing)
        self._ailment: str | None = None
        self._health_checked = False

    def run(self) -> Outlook:
        """Fills in the standing, and returns the outlook with its diff. Raises if the host stops the rollout."""
        self._refuse_controller(None)
        try:
            outlook, reopened = self._mend_and_look()
        except Vanished as error:
            if self._visit.mark is None:
                raise
            story = f"{left(self._host.name, self._visit.mark)}. {ways_out(self._host.name, 'Bring it back')}"
            raise Vanished(f"{error} {story}") from error
        finally:
            self._standing.mark = self._visit.mark
        self._describe(outlook, reopened)
        return outlook

    def _mend_and_look(self) -> tuple[Outlook, bool]:
        if self._host.name in self._terms.written_off and not self._terms.check_mode:
            self._host.step("run", closing={})
        entry = self._ledger.entry(self._host.name)
        if entry and (other_run := self._ledger.in_other_hands(entry)):
            raise FleetclockError(other_run)
        self._visit.mark = entry.mark if entry else None
        found = self._host.step("preflight_open") if entry else self._preflight(unless_open=True)
        reopened = "mark" in found
        if reopened:
            self._refuse_controller(found["boot_id"])
            self._mend(found)
            found = self._preflight(unless_open=False)
        self._refuse_controller(found["before"]["boot_id"])
        outlook = self._with_owed_boot({**cast(Outlook, found), "goal": self._terms.goal})
        self._keep(outlook)
        if counter.moves_to_tsc(self._terms.goal, outlook):
            outlook = counter.judged(outlook, self._host.check_counter(), force=self._settings.force)
        for note in outlook.pop("notes"):
            self._host.warn(note)
        if not self._terms.check_mode:
            self._check_health(due=self._is_due(outlook))
        return outlook, reopened

    def _keep(self, outlook: Outlook) -> None:
        self._standing.outlook.update(outlook)
        self._standing.outlook.pop("diff", None)

    def _preflight(self, *, unless_open: bool) -> StepResult:
        settings, goal = self._settings, self._terms.goal
        wanted = {name: getattr(settings, name) for name in ("name", "persist", "reboot", "force", "compare")}
        return self._host.step(
            f"preflight_{'compare' if goal == 'qualify' else goal}", unless_open=unless_open, **wanted
        )

    def _mend(self, found: WhatIsOpen) -> None:
        """Never drains or reboots. It ends with the host in service and healthy, or else ailing."""
        mark = self._visit.mark = _joined(Mark(**found["mark"]) if found["mark"] else None, self._visit.mark)
        if mark is None:
            return
        story = left(self._host.name, mark)
        if self._terms.check_mode:
            self._host.warn(f"{story}. A real run would see to that first.")
            return
        self._host.warn(f"{story}. Seeing to that first.")
        rebooted = found["boot_id"] != mark.boot_id
        self._require_means(mark, story, going_down=found["going_down"] and not rebooted)
        self._visit.note(mark)
        self._health_checked = True
        try:
            if rebooted and mark.before and self._can_finish(mark, found["booted_trial"]):
                self._standing.change.update({"before": mark.before["name"], "persist": mark.persist})
                self._change.finish_tune()
            else:
                self._put_back(mark, rebooted=rebooted)
        except Vanished:
            raise
        except FleetclockError as error:
            self._visit.fail(self._visit.mark or mark, str(error), reachable=True)
            self._ailing(f"{story}. {error} {ways_out(self._host.name, 'Mend it')}")

    def _require_means(self, mark: Mark, story: str, *, going_down: bool) -> None:
        if going_down and mark.drained:
            raise FleetclockError(f"{story}, and it is shutting down. Run this again when it is back.")
        for needed, name in ((mark.checks_health, "health"), (mark.undrains and mark.drained, "undrain")):
            if needed and not getattr(self._settings, name):
                raise FleetclockError(
                    f"{story}. That run had a clocksource_{name}_command, and this one has none. "
                    + ways_out(self._host.name, "Set it")
                )

    def _can_finish(self, mark: Mark, booted_trial: str | None) -> bool:
        settings = self._settings
        still_wanted = self._terms.goal == "tune" and settings.name in (mark.name, "auto")
        came_up = mark.state == "drained" or (mark.state == "on_trial" and booted_trial == mark.name)
        return came_up and still_wanted and settings.persist == mark.persist

    def _put_back(self, mark: Mark, *, rebooted: bool) -> None:
        self._visit.step("roll_back", token=mark.token)
        if mark.before is not None:
            self._change.abandon()
        mark = self._visit.mark or mark
        goes_on = mark.goal == self._terms.goal
        in_service = mark._replace(drained=False, error=None)
        if goes_on and mark.goal == "revert" and mark.boot and not rebooted and self._settings.reboot:
            self._change.return_to_service("Now", in_service._replace(state="changing"))
        elif goes_on and mark.canary:
            self._change.return_to_service("Now", in_service._replace(state="held", boot=None))
        else:
            self._change.return_to_service("Now", CLOSED)

    def _with_owed_boot(self, outlook: Outlook) -> Outlook:
        """A revert that was cut off has restored the files, so they no longer show that a reboot is owed."""
        goal, mark = self._terms.goal, self._visit.mark
        owed = mark and mark.goal == goal == "revert" and mark.boot and mark.boot_id == outlook["before"]["boot_id"]
        if goal == "qualify" or (owed and self._settings.reboot):
            return {**outlook, "boot": "plain", "changed": True}
        return outlook

    def _is_due(self, outlook: Outlook) -> bool:
        return bool(outlook["changed"]) or self._terms.goal == "compare"

    def _check_health(self, *, due: bool) -> None:
        """A host that is due is checked in its turn, which is too late only if another one reboots before that."""
        wanted = self._settings.health and not self._settings.disposable
        if not wanted or self._health_checked or (due and not self._terms.reboots_among_others):
            return
        try:
            self._visit.step("run", self._settings.health, what="The health command")
        except Vanished:
            raise
        except FleetclockError as error:
            self._ailing(f"{error} This run has not touched the host.")

    def _ailing(self, message: str) -> None:
        if self._terms.goal != "revert":
            raise FleetclockError(message)
        self._ailment = message

    def _describe(self, outlook: Outlook, reopened: bool) -> None:
        settings, standing, mark = self._settings, self._standing, self._visit.mark
        due, source = self._is_due(outlook), outlook["before"]["name"]
        standing.member = Member(
            self._host.name,
            due=due,
            instance_type=settings.instance_type or outlook["instance_type"],
            target=outlook["name"] if self._terms.goal == "tune" else "",
            switches=outlook["name"] != source,
            reboots=outlook["boot"] is not None,
            domain=settings.domain,
            batch_max=settings.batch_max,
            hold_seconds=settings.hold_seconds,
            disposable=settings.disposable,
            reopened=reopened,
            held=not due and mark is not None and mark.state == "held",
            drained=mark is not None and mark.drained and not self._terms.check_mode,
            sick=self._ailment is not None,
        )
        self._keep(outlook)
        standing.left_out.update(outlook.get("left_out", {}))
        record = standing.change
        record.update({"before": record["before"] or source, "after": source})
        record["persist"] = settings.persist if self._terms.goal == "tune" else "none"
        if "left_alone" in outlook:
            record.update({"outcome": "left_alone", "note": outlook["left_alone"]})
        waits = (due or standing.member.held) and not self._terms.check_mode
        standing.status = "waiting" if waits else "failed" if self._ailment else "ok"
        standing.error = None if waits else self._ailment

    def _refuse_controller(self, boot_id: str | None) -> None:
        sign = self._host.is_controller(boot_id)
        if sign and not self._settings.allow_local:
            raise FleetclockError(
                f"{sign}, so this would change the controller itself. Name an inventory with -i, edit an image with "
                "clocksource_root, or set clocksource_allow_local=true if you do mean this machine."
            )
        if sign and self._settings.reboot and self._terms.goal != "compare":
            raise FleetclockError("The controller cannot watch its own reboot. Leave out clocksource_reboot.")


def _joined(on_host: Mark | None, in_ledger: Mark | None) -> Mark | None:
    """Only the host's own copy proves that a change is unproved. Either may be the one that knows of a drain."""
    if in_ledger is None:
        return on_host
    if on_host is None:
        return in_ledger._replace(boot=None, before=None)
    return on_host._replace(drained=on_host.drained or in_ledger.drained, token=in_ledger.token or on_host.token)
