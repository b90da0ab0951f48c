"""What is profiled: a process with its descendants, a systemd unit, or the whole host."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import FleetclockError
from ..facts.host import INITIAL_PID_NAMESPACE, cpu_seconds
from ..system.process import ProgramFailed, run_program
from ..system.tree import Tree
from . import processes
from .processes import Process

_CGROUPS = Path("/sys/fs/cgroup")


class Target:
    """The whole host, unless a subclass narrows it."""

    # The same after a restart of the service, so that two runs can be paired.
    label = "the whole host"
    is_host = True

    def members(self) -> list[Process]:
        return processes.everyone()

    def selection(self) -> list[str]:
        """perf's arguments. They go after the events."""
        return ["-a"]

    def has_ended(self) -> bool:
        return False

    def cpu_seconds(self) -> float:
        return cpu_seconds(Tree().text("/proc/stat")).busy


class _Processes(Target):
    is_host = False

    def selection(self) -> list[str]:
        pids = [str(member.pid) for member in self.members() if not member.ended]
        if not pids:
            raise FleetclockError(f"The {self.label} has ended. Profile it while it runs.")
        return ["-p", ",".join(pids)]

    def cpu_seconds(self) -> float:
        return sum(member.cpu_seconds for member in self.members())


class Family(_Processes):
    def __init__(self, pid: int) -> None:
        first = processes.process(pid)
        if first is None or first.ended:
            raise FleetclockError(
                f"There is no process {pid} that this user can see. Set timer_profile_pid to its number on the host, "
                "not inside its container, or name its unit in timer_profile_unit."
            )
        [leader] = processes.status(pid).get("Tgid", [str(pid)])
        if int(leader) != pid:
            raise FleetclockError(f"{pid} is a thread. Set timer_profile_pid to its process, {leader}.")
        self._first = first
        self.label = f"process {first.name}"

    def members(self) -> list[Process]:
        return processes.family(self._first.pid)

    def has_ended(self) -> bool:
        now = processes.process(self._first.pid)
        return now is None or now.ended or now.started != self._first.started


class Unit(_Processes):
    def __init__(self, name: str) -> None:
        name, self._cgroup = _ask_systemd(name)
        self.label = f"unit {name}"
        # Under cgroup v1, systemd keeps no hierarchy that perf can follow.
        self._unified = (_CGROUPS / "cgroup.controllers").exists()
        hierarchy = _CGROUPS if self._unified else _CGROUPS / "systemd"
        self._folder = hierarchy / self._cgroup
        self._identity = self._inode()
        if not self._cgroup or not self.members():
            raise FleetclockError(f"The unit {name} has no running process. Start it, or correct timer_profile_unit.")

    def members(self) -> list[Process]:
        lists = (Tree(folder).text("cgroup.procs") for folder, _folders, _files in os.walk(self._folder))
        return list(filter(None, (processes.process(int(pid)) for text in lists for pid in text.split())))

    def selection(self) -> list[str]:
        return ["-a", "-G", self._cgroup] if self._unified else super().selection()

    def has_ended(self) -> bool:
        """Whether the unit's cgroup is gone. A restart makes a new one, which perf does not follow."""
        return self._inode() != self._identity

    def cpu_seconds(self) -> float:
        words = Tree(self._folder).text("cpu.stat").split()
        return int(words[1]) / 1e6 if words[:1] == ["usage_usec"] else super().cpu_seconds()

    def _inode(self) -> int | None:
        try:
            return self._folder.stat().st_ino
        except OSError:
            return None


def find_target(pid: int, unit: str) -> Target:
    if pid:
        return Family(pid)
    if unit:
        return Unit(unit)
    if Tree().link("/proc/self/ns/pid") not in (INITIAL_PID_NAMESPACE, ""):
        raise FleetclockError(
            "This is a container, from which the whole host cannot be seen. Set timer_profile_pid, or profile its host."
        )
    return Target()


def _ask_systemd(name: str) -> tuple[str, str]:
    """The unit's full name, and its cgroup."""
    try:
        shown = run_program(["systemctl", "show", "--property=Id,LoadState,ControlGroup", "--", name], seconds=30)
    except ProgramFailed as error:
        raise FleetclockError(
            f"Cannot look up the unit {name}: {error}. Without systemd, set timer_profile_pid."
        ) from None
    values = dict(line.partition("=")[::2] for line in shown.splitlines())
    if values.get("LoadState") == "not-found":
        raise FleetclockError(
            f"There is no unit {name}. Correct timer_profile_unit; `systemctl list-units` has the names."
        )
    return values.get("Id", name), values.get("ControlGroup", "").lstrip("/")
