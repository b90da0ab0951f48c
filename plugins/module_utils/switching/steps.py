"""The steps of a change on a running host. Each is one round trip; the controller calls them in order."""

from __future__ import annotations

from contextlib import contextmanager, nullcontext, suppress
from typing import Iterator, Sequence

from ..boot import editor, trial
from ..errors import FleetclockError
from ..kernel import cmdline, log, ntp
from ..kernel.sysfs import Choice
from ..system.process import ProgramStopped
from . import undo_record, vdso
from .answers import Before, Done, PersistedChoice, ProcessDied, SickBeforehand
from .checks import require_fit
from .commands import Command
from .cost import reading_cost_ns
from .deadman import describe, too_late
from .soak import observe, require_kept
from .system import System


def switch(
    system: System, *, name: str, force: bool, command: Command, token: str, delay: float, login_uid: int | None
) -> Done:
    """Changes nothing if the host already runs that source."""
    try:
        command.require("Nothing was changed, because before the change the health command")
    except FleetclockError as error:
        raise SickBeforehand(str(error)) from error
    require_fit(system, name, force=force)
    original, ntp_offset, cost = system.choice(), None, reading_cost_ns()
    with suppress(ProgramStopped):
        ntp_offset = ntp.offset_seconds()
    if original.name != name:
        _switch_with_timer(system, name, original, token=token, delay=delay, login_uid=login_uid)
    elif not system.deadman.pending():
        vdso.forget(system)
    return {"changed": original.name != name, "ntp_offset": ntp_offset, "cost_ns": cost}


def soak(
    system: System, *, name: str, token: str | None, seconds: float, ntp_offset: float | None, command: Command
) -> Done:
    def announce(work_seconds: float) -> None:
        vdso.require_no_death(system, glance=True)
        if token:
            system.deadman.renew(token, work_seconds)

    with _rolling_back(system, token), _naming_a_death(system):
        warnings = observe(system.root, name, seconds, ntp_offset, announce)
        command.require(f"On {name}, the health command", announce)
        cost = reading_cost_ns()
        announce(0)
    return {"notes": warnings, "cost_ns": cost}


def confirm(system: System, *, name: str, token: str | None, before: Before, persist: str, force: bool) -> Done:
    with _rolling_back(system, token):
        vdso.require_no_death(system)
    with system.deadman.confirming(token) if token else nullcontext():
        require_kept(system.root, name)
        earlier = system.undo_record()
        original = earlier.original if earlier else _choice(before)
        undo_record.write(system.root, undo_record.UndoRecord(original, name, system.boot_id))
        try:
            files = _persist(system, name, persist, force=force)
        except FleetclockError:
            if earlier:
                undo_record.write(system.root, earlier)
            elif not editor.persisted(system.boot):
                undo_record.remove(system.root)
            raise
    vdso.settle(system)
    return {"changed": bool(files), "files": files}


def roll_back(system: System, *, token: str | None, what: str, command: Command, before: Before | None) -> Done:
    """Undoes that switch if it is still waiting, and runs the command. The boot files must be as `before`."""
    if token:
        system.deadman.roll_back(token)
    # While a switch is waiting, the threads are followed for another run.
    if token and not system.deadman.pending():
        vdso.require_no_death(system)
        vdso.forget(system)
    command.require(what)
    # An edit can fail in its tidying up, when the files have the change already.
    if before and system.persisted_choice() != before["persisted"]:
        raise FleetclockError("The boot files keep the change. Run tune to finish it, or revert to undo it.")
    return {"current": system.sysfs.current()}


def give_back(
    system: System, *, name: str, token: str, before: Before, offered: Sequence[str], found: str, command: Command
) -> Done:
    """Ends a switch that was made for measuring. `found` is the source that ran when the measuring ended."""
    with _naming_a_death(system):
        try:
            system.deadman.roll_back(token)
            if system.sysfs.current() != before["name"]:
                system.sysfs.restore(_choice(before))
        except FleetclockError as error:
            raise type(error)(f"{error}{log.quote_demotion(system.root, before['name'])}") from error
    vdso.require_no_death_on_return(system)
    lost = [source for source in offered if source not in system.sysfs.offered()]
    if lost:
        raise FleetclockError(
            f"While {name} was measured, the kernel withdrew {', '.join(lost)}, which only a reboot brings back."
            + log.quote_demotion(system.root, lost[0])
        )
    if found == before["name"]:
        raise too_late(found)
    if found != name:
        raise FleetclockError(f"Something else changed the source while {name} was measured. Run this again.")
    command.require(f"Back on {before['name']}, the health command")
    return {"changed": True}


def prepare_boot(system: System, *, name: str, boot: str, force: bool, command: Command) -> Done:
    # Drain first: if that fails, no one-shot entry is left waiting for some later boot.
    command.require("The drain command")
    if boot == "trial":
        editor.apply(system.boot, trial.plan_arm(system.boot, name, force))
    return {"changed": True}


def check_reboot(system: System, *, boot_id: str, command: Command) -> Done:
    _require_new_boot(system, boot_id)
    system.sysfs.wait_out_boot()
    vdso.after_boot(system)
    with _naming_a_death(system):
        command.require("After the reboot the health command")
    vdso.settle(system)
    return {"current": system.sysfs.current()}


def check_boot(system: System, *, name: str, boot: str, boot_id: str, persist: str) -> Done:
    _require_new_boot(system, boot_id)
    if boot == "trial" and trial.booted_trial(system.boot) != name:
        raise FleetclockError(
            "The host came up from its usual entry, not from the trial entry: the trial boot failed, "
            "or the boot loader ignored it. Look at the host's console."
        )
    if persist == "cmdline" and cmdline.clocksource(system.cmdline) != name:
        raise FleetclockError(
            f"After the reboot, /proc/cmdline does not choose {name}. The host boots from other files than those "
            "that were edited; try clocksource_persist: unit."
        )
    system.sysfs.wait_out_boot()
    require_kept(system.root, name)
    vdso.after_boot(system)
    return {}


def abandon(system: System, *, before: Before, force: bool) -> Done:
    """After a failure around the reboot, puts the boot files and the source back as this run found them."""
    record, earlier = system.undo_record(), before["persisted"]
    if record:
        # Tied to this boot, the record outlives the boot files' journal if we are cut off in between.
        undo_record.write(system.root, record._replace(boot_id=system.boot_id))
    if earlier:
        _persist(system, earlier["name"], earlier["method"], force=force)
    if not earlier or editor.own_argument(system.boot) != earlier["argument"]:
        _put_argument_back(system, earlier, force=force)
    vdso.forget(system)
    system.sysfs.restore(_choice(before))
    if record and before["tuned"]:
        undo_record.write(system.root, record._replace(chosen=before["name"], boot_id=system.boot_id))
    else:
        undo_record.remove(system.root)
    return {"changed": True}


def run(_system: System, *, what: str, command: Command) -> Done:
    command.require(what)
    return {}


def _switch_with_timer(
    system: System, name: str, original: Choice, *, token: str, delay: float, login_uid: int | None
) -> None:
    # Another run's record of its switch is not ours to replace.
    other = system.deadman.pending()
    if other:
        raise FleetclockError(describe(other))
    try:
        vdso.before_move(system, name)
        system.deadman.switch(name, original, token=token, delay=delay, login_uid=login_uid)
    except (FleetclockError, OSError):
        vdso.forget(system)
        raise
    vdso.after_move(system)


def _require_new_boot(system: System, earlier_id: str) -> None:
    if system.boot_id == earlier_id:
        raise FleetclockError("The host did not reboot. Check that its shutdown command works.")


def _persist(system: System, name: str, method: str, *, force: bool) -> list[str]:
    """Returns the files that it edited."""
    if method == "none":
        return []
    plan = editor.plan_persist(system.boot, name, method, force)
    editor.apply(system.boot, plan)
    return list(plan.paths)


def _put_argument_back(system: System, earlier: PersistedChoice | None, *, force: bool) -> None:
    if earlier and earlier["argument"]:
        _persist(system, earlier["argument"], "cmdline", force=force)
    else:
        editor.apply(system.boot, editor.plan_revert(system.boot))
    if earlier:
        _persist(system, earlier["name"], earlier["method"], force=force)


def _choice(before: Before) -> Choice:
    return Choice(before["name"], before["pinned"])


@contextmanager
def _naming_a_death(system: System) -> Iterator[None]:
    """Looks for a death after the body, even one that fails: a dead service is why a health command does."""
    try:
        yield
    except FleetclockError as error:
        try:
            vdso.require_no_death(system)
        except ProcessDied as death:
            raise ProcessDied(f"{death} {error}") from error
        raise
    vdso.require_no_death(system)


@contextmanager
def _rolling_back(system: System, token: str | None) -> Iterator[None]:
    """Goes back at once, without waiting for a controller that may be gone."""
    try:
        yield
    except FleetclockError as error:
        if token is None:
            raise
        try:
            system.deadman.roll_back(token)
        except FleetclockError as worse:
            raise type(error)(f"{error} {worse}") from error
        raise type(error)(f"{error} Rolled back to {system.sysfs.current()}; nothing was persisted.") from error
