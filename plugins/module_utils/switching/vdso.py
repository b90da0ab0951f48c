"""Guards a move out of the vDSO, after which reading the time is a system call that a seccomp filter may kill for.

Beforehand it names the processes at risk. Afterwards it notices a death, by audit records and by how threads end.
"""

from __future__ import annotations

import json
import os
import signal
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..errors import FleetclockError
from ..kernel import log, seccomp
from ..kernel.path_probe import time_path
from ..kernel.seccomp import Thread
from ..kernel.sources import COUNTER_SOURCES, SLOW
from ..system.atomic import replace_file
from ..system.tree import Tree
from . import exits
from .answers import ProcessDied
from .exits import Exit
from .pending import FOLDER, PendingFile
from .system import System

_MOST_NAMED = 5
# How a process is asked to stop. Shells and the JVM then exit with 128 plus the signal.
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGTERM)
# With no word of how a thread ended, a younger one is taken for a worker that had finished.
_LONG_LIVED_SECONDS = 10
# The kernel's event and its audit record each come a little after the thread has gone from /proc.
_NEWS_SECONDS = 1
# Audit records carry the time of the last tick.
_TICK_SECONDS = 0.02
# The rollback timer, which starts before the switch, may take minutes on a loaded host.
_SWITCH_SECONDS = 300
# systemd's ExecMainCode for a process that a signal ended, without and with a core dump.
_KILLED_CODES = ("2", "3")


class Move(NamedTuple):
    """A change of source, as the later steps need to know it."""

    name: str
    # When it was made, by the wall clock and in clock ticks since the boot.
    at: float
    ticks: int
    # Whether it left the vDSO, and then the threads that ran under seccomp.
    left: bool
    threads: list[Thread]


def risk(system: System, name: str) -> str | None:
    """A sentence that names the processes which a move to that source may kill, or None."""
    if not may_leave(system, name) or _seen_path(system.root, name).exists():
        return None
    at_risk = [f"{thread.label} {thread.risk}" for thread in _threads(system) if thread.risk]
    if not at_risk:
        return None
    becomes = "is" if name in SLOW else "may be"
    return (
        f"On {name}, reading the time {becomes} a system call, which can kill a process under seccomp: "
        f"{_listed(at_risk)}. Going back would not revive it. Check that each filter allows clock_gettime and "
        "gettimeofday, or stop the process first."
    )


def may_leave(system: System, name: str) -> bool:
    """A paravirtual source may: only running on it shows whether the hypervisor lets the vDSO read it."""
    if name in COUNTER_SOURCES or name == system.sysfs.current():
        return False
    return _path_now(system) != "syscall"


def before_move(system: System, name: str) -> None:
    """Starts to follow the threads. Call it just before the source changes, and `after_move` just after."""
    forget(system)
    leaves, current = may_leave(system, name), system.sysfs.current()
    _start(system, name, time.time() - _TICK_SECONDS, left=leaves)
    if current not in COUNTER_SOURCES and _path_now(system) == "vdso":
        # Coming back to it in this boot is then known to be safe.
        _seen_path(system.root, current).touch()


def after_move(system: System) -> None:
    """Stops following them if the new source turns out to use the vDSO."""
    move = _read(system)
    if move and move.left and _path_now(system) == "vdso":
        _write(system, move._replace(left=False, threads=[]))
        _exits_path(system).unlink(missing_ok=True)


def after_boot(system: System) -> None:
    """Raises ProcessDied if this boot runs outside the vDSO and that has killed a process. Else it follows threads."""
    if _path_now(system) == "vdso":
        return
    name, tree = system.sysfs.current(), Tree(system.root)
    booted = time.time() - _ticks(tree) / os.sysconf("SC_CLK_TCK")
    kills = log.seccomp_kills(tree, booted, whole_ring=True)
    deaths = _recorded_deaths(kills, [])
    # At boot the log's rate limit often drops the record, but systemd knows how a service ended.
    services = seccomp.service_properties(tree, ["*.service"], ["ExecMainPID", "ExecMainCode", "ExecMainStatus"])
    recorded = {str(kill.pid) for kill in kills}
    for service, state in services.items():
        by_sigsys = state.get("ExecMainCode") in _KILLED_CODES and state.get("ExecMainStatus") == str(
            signal.SIGSYS.value
        )
        if by_sigsys and state["ExecMainPID"] not in recorded:
            deaths.append(f"{seccomp.label(service, int(state['ExecMainPID']))} was killed by SIGSYS")
    if deaths:
        raise _died(name, deaths)
    forget(system)
    _start(system, name, booted, left=True)


def require_no_death(system: System, *, glance: bool = False) -> None:
    """Raises ProcessDied, once, if the latest move has killed a process. A `glance` reads no log unless it sees one."""
    move = _read(system)
    if move is None or not move.left:
        return
    tree = Tree(system.root)
    unrecorded = _unrecorded_deaths(system, move)
    if glance and not unrecorded:
        return
    if unrecorded:
        time.sleep(_NEWS_SECONDS)
    kills = log.seccomp_kills(tree, move.at)
    deaths = _recorded_deaths(kills, move.threads)
    # A record says better why, and clears a process that was killed for some other call.
    recorded = {kill.pid for kill in kills}
    deaths += [death for pid, death in unrecorded.items() if pid not in recorded]
    if deaths:
        forget(system)
        raise _died(move.name, deaths)


def require_no_death_on_return(system: System) -> None:
    """After a move into the vDSO has been taken back, which leaves it. What started meanwhile may have died of that."""
    move = _read(system)
    forget(system)
    if move and not move.left and _path_now(system) == "syscall":
        deaths = _recorded_deaths(log.seccomp_kills(Tree(system.root), move.at), [])
        if deaths:
            raise _died(system.sysfs.current(), deaths)


def followed_threads(system: System) -> list[Thread]:
    move = _read(system)
    return move.threads if move else []


def settle(system: System) -> None:
    """Stops following threads, once the move stands. The check after a canary's hold still reads the records."""
    move = _read(system)
    if move and move.threads:
        # Without its threads the record is smaller, but a full /run must not fail a change that is already made.
        with suppress(OSError):
            _write(system, move._replace(threads=[]))
    _exits_path(system).unlink(missing_ok=True)


def forget(system: System) -> None:
    """Drops the record of the move, which also ends the listener."""
    _move_path(system).unlink(missing_ok=True)
    _exits_path(system).unlink(missing_ok=True)


def _path_now(system: System) -> str | None:
    current = system.sysfs.current()
    if current in SLOW:
        return "syscall"
    return "vdso" if current in COUNTER_SOURCES else time_path()


@lru_cache(maxsize=1)
def _threads(system: System) -> list[Thread]:
    """Looked up once in a step, since each step has a System of its own."""
    return seccomp.filtered_threads(Tree(system.root))


def _start(system: System, name: str, at: float, *, left: bool) -> None:
    threads = _threads(system) if left else []
    _write(system, Move(name, at, _ticks(Tree(system.root)), left, threads))
    if threads:
        switched_by = time.monotonic() + _SWITCH_SECONDS

        def wanted() -> bool:
            return time.monotonic() < switched_by or system.sysfs.current() == name

        exits.listen(_exits_path(system), {thread.tid for thread in threads if thread.risk}, wanted)


def _recorded_deaths(kills: list[log.SeccompKill], threads: list[Thread]) -> list[str]:
    labels = {thread.pid: thread.label for thread in threads}
    deaths = []
    for kill in kills:
        if kill.time_call:
            who = labels.get(kill.pid) or seccomp.label(kill.program, kill.pid)
            deaths.append(f"{who} was killed by its seccomp filter for calling {kill.time_call}")
    return deaths


def _unrecorded_deaths(system: System, move: Move) -> dict[int, str]:
    """By process. SIGSYS counts for any, and another bad end only for one that was at risk."""
    tree, path = Tree(system.root), _exits_path(system)
    at_risk = [thread for thread in move.threads if thread.risk]
    gone = [thread for thread in at_risk if seccomp.start_of(tree, thread.pid, thread.tid) != thread.started]
    ends = exits.read(path)
    if path.exists() and any(thread.tid not in ends for thread in gone):
        time.sleep(_NEWS_SECONDS)
        ends = exits.read(path)
    if path.exists() and system.sysfs.current() != move.name:
        # The listener stops some time after the move is undone, and what ended later is not our doing.
        gone = [thread for thread in gone if thread.tid in ends]
    labels = {thread.pid: thread.label for thread in move.threads}
    deaths: dict[int, str] = {}
    for thread in gone:
        how = _bad_end(thread, ends.get(thread.tid), move)
        if how:
            deaths.setdefault(thread.pid, f"{thread.label} {how}")
    for end in ends.values():
        if end.signal == signal.SIGSYS:
            deaths[end.pid] = f"{labels.get(end.pid) or seccomp.label('', end.pid)} was killed by SIGSYS"
    return deaths


def _bad_end(thread: Thread, end: Exit | None, move: Move) -> str | None:
    """None if it merely ended."""
    if end is None:
        if move.ticks - thread.started < _LONG_LIVED_SECONDS * os.sysconf("SC_CLK_TCK"):
            return None
        what = "is gone" if thread.tid == thread.pid else f"has lost its thread {thread.tid}"
        return f"{what}, with no record of how it ended"
    if end.status == 0 or end.signal in _STOP_SIGNALS or end.code - 128 in _STOP_SIGNALS:
        return None
    return f"was killed by signal {end.signal}" if end.signal else f"ended with status {end.code}"


def _died(name: str, deaths: list[str]) -> ProcessDied:
    return ProcessDied(
        f"On {name}, where reading the time is a system call, {_listed(deaths)}. Start it again if nothing has, and "
        "have its filter allow clock_gettime and gettimeofday."
    )


def _listed(items: list[str]) -> str:
    distinct = list(dict.fromkeys(items))
    more = f"; and {len(distinct) - _MOST_NAMED} more" if len(distinct) > _MOST_NAMED else ""
    return "; ".join(distinct[:_MOST_NAMED]) + more


def _ticks(tree: Tree) -> int:
    uptime = tree.text("/proc/uptime").partition(" ")[0]
    return int(float(uptime or 0) * os.sysconf("SC_CLK_TCK"))


def _read(system: System) -> Move | None:
    path = _move_path(system)
    try:
        move = Move(**json.loads(path.read_bytes()))
        return move._replace(threads=[Thread(*thread) for thread in move.threads])
    except FileNotFoundError:
        return None
    except (ValueError, TypeError) as error:
        raise FleetclockError(f"Cannot read {path} ({error}). Remove it, and run this again.") from error


def _write(system: System, move: Move) -> None:
    PendingFile(system.root).make_folder()
    replace_file(_move_path(system), json.dumps(move._asdict()).encode(), mode=0o600, sync=False)


def _move_path(system: System) -> Path:
    return system.root / FOLDER / "move.json"


def _exits_path(system: System) -> Path:
    return system.root / FOLDER / "exits"


def _seen_path(root: Path, name: str) -> Path:
    return root / FOLDER / f"vdso-serves-{name}"
