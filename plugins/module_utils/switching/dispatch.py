"""Takes one named step on a host: alone, and between the marks that the controller sends with it."""

from __future__ import annotations

import fcntl
import inspect
import os
import time
from contextlib import contextmanager, suppress
from typing import Any, Callable, Iterator, Mapping

from ..errors import FleetclockError
from . import counter, mark, preflight, revert, steps
from .commands import Command
from .pending import PendingFile
from .system import System

# Each takes the system, and as keywords the options that it needs.
STEPS: dict[str, Callable[..., Mapping[str, object]]] = {
    "preflight_open": preflight.what_is_open,
    "preflight_tune": preflight.for_tune,
    "preflight_revert": preflight.for_revert,
    "preflight_compare": preflight.for_compare,
    "preflight_counter": counter.check_counter,
    "switch": steps.switch,
    "watch": steps.watch,
    "confirm": steps.confirm,
    "roll_back": steps.roll_back,
    "give_back": steps.give_back,
    "prepare_boot": steps.prepare_boot,
    "check_reboot": steps.check_reboot,
    "check_boot": steps.check_boot,
    "abandon": steps.abandon,
    "revert": revert.revert,
    "run": steps.run,
}
WAIT_SECONDS = 60
_PAUSE_SECONDS = 0.5


def take_step(
    system: System, step: str, options: Mapping[str, Any], *, check_mode: bool = False
) -> Mapping[str, object]:
    """The mark `opening` is stored before the step, and `closing` once it has succeeded."""
    only_looks = step.startswith("preflight")
    if check_mode and not only_looks:
        raise FleetclockError(f"The step {step} does not run in check mode.")
    command = Command(options.get("command") or "", options.get("timeout", 0), options.get("attempts", 1))
    given = {**options, "command": command}
    wanted = {name: given.get(name) for name in list(inspect.signature(STEPS[step]).parameters)[1:]}
    with _alone(system, only_looks=only_looks):
        # Spares a host with nothing open a round trip.
        if options.get("unless_open") and mark.read(system.root):
            return preflight.what_is_open(system)
        if only_looks and not check_mode:
            system.deadman.roll_back_overdue()
        if options.get("opening") is not None:
            mark.store(system.root, options["opening"])
        outcome = STEPS[step](system, **wanted)
        if step == "preflight_revert" and not check_mode:
            revert.drop_spent_record(system)
        if options.get("closing") is not None:
            mark.store(system.root, options["closing"])
    return outcome


@contextmanager
def _alone(system: System, *, only_looks: bool) -> Iterator[None]:
    """A step outlives a controller that is killed, and must not drain a host that the next run has just undrained."""
    pending = PendingFile(system.root)
    path = pending.folder / "step.lock"
    if only_looks and not os.access(path, os.R_OK):
        yield
        return
    pending.make_folder()
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        _wait_for(descriptor)
        yield
    finally:
        os.close(descriptor)


def _wait_for(lock: int) -> None:
    for _attempt in range(int(WAIT_SECONDS / _PAUSE_SECONDS) + 1):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(_PAUSE_SECONDS)
    raise FleetclockError(
        "A step of another run is still at work on this host, such as a soak or a drain. Try again when it has ended."
    )
