"""Takes one named step on a host: once, alone, and between the marks that the controller sends with it."""

from __future__ import annotations

import fcntl
import inspect
import json
import os
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, cast

from ..boot import query
from ..errors import FleetclockError
from ..system.linux import require_linux
from . import counter, identity, mark, preflight, revert, steps
from .answers import FirstLook, StepRequest
from .commands import Command
from .pending import PendingFile
from .system import System

Step = Callable[..., Mapping[str, Any]]
# Each takes the system, and as keywords the options that it needs. A preflight step changes nothing.
STEPS: dict[str, Step] = {
    "preflight_tune": preflight.for_tune,
    "preflight_revert": preflight.for_revert,
    "preflight_compare": preflight.for_compare,
    "preflight_as_it_is": preflight.as_it_is,
    "preflight_counter": counter.check_counter,
    "switch": steps.switch,
    "soak": steps.soak,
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
_FIRST_LOOKS = ("preflight_tune", "preflight_revert", "preflight_compare")
WAIT_SECONDS = 60
_PAUSE_SECONDS = 0.5
_ANSWERS_KEPT = 16


def answer(request: StepRequest, root: Path = Path("/")) -> str:
    """The outcome of a step, or its failure, as JSON. A request that comes twice gets the first answer again."""
    if request["step"].startswith("preflight"):
        return _attempt(request, root)
    try:
        with _kept_answer(root, request["call"]) as kept:
            text = kept.read_text() or _attempt(request, root)
            # With /run full, the controller must still hear what was done.
            with suppress(OSError):
                kept.write_text(text)
    except OSError as error:
        return _failure(error)
    return text


def take_step(system: System, step: str, options: Mapping[str, Any], *, check_mode: bool = False) -> Mapping[str, Any]:
    """The mark `opening` is stored before the step, and `closing` once it has succeeded."""
    only_looks = step.startswith("preflight")
    if check_mode and not only_looks:
        raise FleetclockError(f"The step {step} does not run in check mode.")
    with _alone(system, only_looks=only_looks):
        if step in _FIRST_LOOKS:
            return _first_look(system, step, options, check_mode=check_mode)
        if options.get("opening") is not None:
            mark.store(system.root, options["opening"])
        outcome = _call(STEPS[step], system, options)
        if options.get("closing") is not None:
            mark.store(system.root, options["closing"])
    return outcome


def _attempt(request: StepRequest, root: Path) -> str:
    try:
        require_linux()
        outcome = take_step(System(root), request["step"], request["options"], check_mode=request["check_mode"])
    except (FleetclockError, OSError) as error:
        return _failure(error)
    return json.dumps({"outcome": outcome})


def _failure(error: Exception) -> str:
    return json.dumps({"failure": type(error).__name__, "message": str(error)})


def _call(step: Step, system: System, options: Mapping[str, Any]) -> Mapping[str, Any]:
    command = Command(options.get("command") or "", options.get("timeout", 0), options.get("attempts", 1))
    given = {**options, "command": command}
    wanted = list(inspect.signature(step).parameters)[1:]
    return step(system, **{name: given.get(name) for name in wanted})


def _first_look(system: System, step: str, options: Mapping[str, Any], *, check_mode: bool) -> Mapping[str, Any]:
    """Says which machine this is and what is open there, and then gives the step's outlook or its refusal."""
    found: FirstLook = {
        **cast(FirstLook, preflight.what_is_open(system)),
        "machine": identity.machine_id(system.root),
        "kernel": identity.kernel_id(system.root),
    }
    if found["mark"] and options.get("unless_open"):
        return found
    if not check_mode:
        system.deadman.roll_back_overdue()
    try:
        record = system.undo_record()
        found["our_choice"] = record and record.chosen
        found["current"] = system.sysfs.current()
        outlook = _call(STEPS[step], system, options)
    except FleetclockError as refusal:
        return {**found, "refusal": str(refusal)}
    if outlook["changed"] or not options.get("unless_open"):
        found["loader"] = query.next_boot(system.boot).loader
    if step == "preflight_revert" and not check_mode:
        revert.drop_spent_record(system)
        if not found["mark"]:
            # One that came with a copy of a disk.
            mark.store(system.root, {})
    return {**found, **outlook}


@contextmanager
def _kept_answer(root: Path, call: str) -> Iterator[Path]:
    """A locked file for the answer to one call. Connections send a command again, even while it is still running."""
    pending = PendingFile(root)
    pending.make_folder()
    path = pending.folder / f"answer-{call}"
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield path
    finally:
        os.close(descriptor)
    with suppress(FileNotFoundError):
        answers = sorted(pending.folder.glob("answer-*"), key=os.path.getmtime)
        for old in answers[:-_ANSWERS_KEPT]:
            old.unlink()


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
    for _try in range(int(WAIT_SECONDS / _PAUSE_SECONDS) + 1):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(_PAUSE_SECONDS)
    raise FleetclockError(
        "A step of another run is still at work on this host, such as a soak or a drain. Try again when it has ended."
    )
