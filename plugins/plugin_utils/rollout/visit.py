"""One host in a rollout, whose steps keep the two copies of its mark up to date."""

from __future__ import annotations

from typing import Any, ContextManager, Final, Literal, Protocol, Union

from ...module_utils.errors import FleetclockError
from ...module_utils.switching.answers import CounterCheck, StepResult
from ...module_utils.switching.commands import Command
from ...module_utils.switching.mark import Mark
from .ledger import Ledger
from .rate import Reading

CLOSED: Final = "closed"
Closing = Union[Mark, Literal["closed"]]


class Vanished(FleetclockError):
    """The connection to the host failed."""


class Host(Protocol):
    name: str

    def step(self, step: str, **arguments: Any) -> StepResult: ...

    def read_clock(self) -> Reading: ...

    def login_uid(self) -> int | None: ...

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

    def wait(self, seconds: float, doing: str) -> None: ...

    def warn(self, text: str) -> None: ...


class Visit:
    """A mark opens in the ledger first and closes there last, so the ledger never knows less than the host.

    With no ledger, as for a disposable host, nothing is recorded.
    """

    def __init__(self, host: Host, ledger: Ledger | None, mark: Mark | None) -> None:
        self.host, self._ledger, self.mark = host, ledger, mark

    def note(self, mark: Mark) -> None:
        """In the ledger alone."""
        if self._ledger:
            self._ledger.write(self.host.name, mark)
        self.mark = mark

    def claim_drain(self, out: Mark) -> None:
        """Written first and checked second, so that of two runs at least one gives way."""
        earlier = self.mark
        if not (self._ledger and earlier):
            raise AssertionError("Only a host with an open mark in a ledger is drained.")
        self.note(out)
        try:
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
            arguments.update(command=command.text, timeout=command.timeout, attempts=command.attempts)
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
                self._ledger.write(self.host.name, mark)
            elif self._ledger:
                self._ledger.clear(self.host.name)
        except FleetclockError as error:
            self.host.warn(f"{error} The next run will check this host again.")
