"""One host in a rollout, whose steps keep the two copies of its mark up to date."""

from __future__ import annotations

from typing import Any, Callable, ContextManager, Final, Literal, Protocol, Union

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import CounterCheck, StepResult
from ...module_utils.switching.commands import Command
from ...module_utils.switching.mark import Mark
from .ledger import Fleet, Ledger, LedgerEntry, Who
from .rate import Reading
from .timing import Cost

CLOSED: Final = "closed"
Closing = Union[Mark, Literal["closed"]]


class Vanished(FleetclockError):
    """The connection to the host failed."""


class Host(Protocol):
    name: str
    address: str
    # Of its latest step.
    step_cost: Cost

    def step(self, step: str, **arguments: Any) -> StepResult: ...

    def run_on_controller(self, command: Command, what: str) -> None:
        """Runs one of the operator's commands for this host. Raises unless it succeeds."""

    def read_clock(self) -> Reading: ...

    def login_uid(self) -> int | None:
        """Only the first call asks the host."""

    def pulse(self, token: str, every_seconds: float) -> ContextManager[None]:
        """Tells the host's rollback timer, however long a step takes, that the controller is still there."""

    def end_switch(self, token: str) -> str:
        """Has the timer go back now, sooner than a step could start. Returns the source that ran until then."""

    def reboot(self, seconds: int) -> None: ...

    def measure(self, source: str) -> None:
        """On the source in use, which is named for the operator's sake."""

    def check_counter(self) -> CounterCheck: ...

    def is_controller(self, boot_id: str | None) -> str | None:
        """How that shows. With no `boot_id`, it goes by the connection alone."""

    def wait(self, seconds: float, doing: str, unless: Callable[[], bool] = bool) -> bool:
        """False if it was cut short because `unless` became true."""

    def warn(self, text: str) -> None: ...


def options_of(command: Command) -> dict[str, Any]:
    """As a step takes them."""
    return {"command": command.text, "timeout": command.timeout, "attempts": command.attempts}


class Visit:
    """A mark opens in the ledger first and closes there last, so the ledger never knows less than the host.

    With no ledger, as for a disposable host, nothing is recorded. Unless `needs_ledger`, a ledger that cannot be
    written is only a warning.
    """

    def __init__(
        self, host: Host, who: Who, ledger: Ledger | None, mark: Mark | None, *, needs_ledger: bool = True
    ) -> None:
        self.host, self._who, self._ledger, self.mark = host, who, ledger, mark
        self._needs_ledger = needs_ledger
        self._earlier_fleet: Fleet | None = None

    def take_over(self, mark: Mark, entry: LedgerEntry | None) -> None:
        """Makes what an earlier run left this run's, under the name that the machine has now."""
        self._earlier_fleet = entry.fleet if entry and entry.run else None
        self.note(mark)
        if self._ledger and entry and entry.path != self._ledger.path_of(self._who):
            self._ledger.remove(entry.path)

    def note(self, mark: Mark) -> None:
        """In the ledger alone."""
        if not self._needs_ledger:
            self._follow(mark)
            return
        if self._ledger:
            self._ledger.write(self._who, mark, self._earlier_fleet)
        self.mark = mark

    def claim_drain(self, out: Mark) -> None:
        """Written first and checked second, so that of two runs at least one gives way."""
        earlier = self.mark
        if not (self._ledger and earlier):
            raise AssertionError("Only a host with an open mark in a ledger is drained.")
        self._ledger.write(self._who, out)
        self.mark = out
        try:
            # One that is out of service already makes nothing worse.
            if not earlier.drained:
                self._ledger.require_no_other_drain()
        except FleetclockError:
            self._follow(earlier)
            raise

    def step(
        self,
        step: str,
        command: Command | None = None,
        *,
        opening: Mark | None = None,
        closing: Closing | None = None,
        **arguments: Any,
    ) -> StepResult:
        """`opening` is recorded before the step, and `closing` once it has succeeded."""
        if command:
            arguments.update(options_of(command))
        if opening:
            self.note(opening)
        if opening and self._ledger:
            arguments["opening"] = opening._asdict()
        if closing and self._ledger:
            arguments["closing"] = closing._asdict() if isinstance(closing, Mark) else {}
        result = self.host.step(step, **arguments)
        if closing:
            self._follow(closing if isinstance(closing, Mark) else None)
        return result

    def fail(self, mark: Mark, error: str, *, reachable: bool) -> None:
        """Records that wherever it still can. What is there already errs on the safe side."""
        failed = mark._replace(state="failed", error=error)
        self._follow(failed)
        if reachable and self._ledger:
            try:
                self.host.step("run", opening=failed._asdict())
            except FleetclockError as trouble:
                self.host.warn(f"The failure could not be recorded on the host. {trouble}")

    def _follow(self, mark: Mark | None) -> None:
        self.mark = mark
        try:
            if self._ledger and mark:
                self._ledger.write(self._who, mark, self._earlier_fleet)
            elif self._ledger:
                self._ledger.remove(self._ledger.path_of(self._who))
        except FleetclockError as error:
            self.host.warn(f"{error} The next run will check this host again.")
