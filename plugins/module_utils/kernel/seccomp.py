"""Finds the threads whose seccomp filter may forbid the system calls that read the time.

A filter is judged by who installed it, and never read. Reading one takes ptrace, and a thread that ptrace has stopped
resumes its sleep with restart_syscall, for which a tight filter kills it.
"""

from __future__ import annotations

import json
import os
import re
from typing import Iterator, NamedTuple

from ..errors import FleetclockError
from ..system.tree import Tree

# What the vDSO falls back to. It serves time() on every source.
_NEEDED_CALLS = ("clock_gettime", "gettimeofday")
# Their own filters allow those calls.
_TRUSTED_PROGRAMS = re.compile(r"systemd(-.+)?|udevadm|sshd(-session|-auth)?|chronyd|qemu-system-.+|qemu-kvm")
_STRICT_MODE = 1
_STATUS_BYTES = 1024 * 1024
_MODE = re.compile(rb"^Seccomp:\s*([12])$(?:\nSeccomp_filters:\s*(\d+))?", re.MULTILINE)

_CONTAINER = re.compile(r"[/-]([0-9a-f]{64})(?:\.scope)?(?:/|$)", re.MULTILINE)
# Where containerd (under Docker and Kubernetes too), Podman and CRI-O keep a container's OCI configuration.
_BUNDLES = (
    "/run/containerd/io.containerd.runtime.*/*/{}/config.json",
    "/run/*/containerd/io.containerd.runtime.*/*/{}/config.json",
    "/run/containers/storage/*-containers/{}/userdata/config.json",
    "/var/lib/containers/storage/*-containers/{}/userdata/config.json",
)
_PERMITTING = ("SCMP_ACT_ALLOW", "SCMP_ACT_LOG")

_SERVICE = re.compile(r"^\d+:(?:name=systemd)?:(?:/[^/\n]+\.slice)*/([^/\n]+\.service)(?:/|$)", re.MULTILINE)
# For each of these settings, systemd installs one filter for each architecture that the machine can run.
_FOR_EACH_ARCHITECTURE = (
    "MemoryDenyWriteExecute",
    "PrivateDevices",
    "ProtectClock",
    "ProtectHostname",
    "ProtectKernelLogs",
    "ProtectKernelModules",
    "RestrictNamespaces",
    "RestrictRealtime",
    "RestrictSUIDSGID",
)
# For these, only for the architectures that SystemCallArchitectures leaves, since systemd 248.
_FOR_EACH_ALLOWED_ARCHITECTURE = ("LockPersonality", "SystemCallFilter", "SystemCallLog")
_OTHER_SETTINGS = ("ProtectKernelTunables", "RestrictAddressFamilies", "SystemCallArchitectures")
_UNSET = ("", "no", "~", "[unprintable]")
_SYSTEMCTL_SECONDS = 60


class Thread(NamedTuple):
    """A thread that runs under seccomp."""

    pid: int
    tid: int
    # In clock ticks since the boot. It tells the thread from a later one with its number.
    started: int
    # How messages name its process.
    label: str
    # Why it may die outside the vDSO, or None if its filters are known to allow the calls.
    risk: str | None


class _Process(NamedTuple):
    pid: int
    program: str
    service: str | None
    container: str | None


class _Sandbox(NamedTuple):
    """What systemd or a container runtime puts around a process."""

    filters: int
    forbidden: str | None = None


class _Mode(NamedTuple):
    strict: bool
    filters: int


def filtered_threads(tree: Tree) -> list[Thread]:
    """Every thread under seccomp. A filter belongs to a thread, and hypervisors give each its own."""
    modes = dict(_modes(tree))
    processes = {pid: _process(tree, pid) for pid in {pid for pid, _tid in modes}}
    services = _service_sandboxes(tree, {one.service for one in processes.values() if one.service})
    names = {one.container for one in processes.values() if one.container}
    containers = {name: _container_sandbox(tree, name) for name in names}
    inherited = modes[1, 1].filters if (1, 1) in modes else 0
    threads = []
    for (pid, tid), mode in sorted(modes.items()):
        process, started = processes[pid], start_of(tree, pid, tid)
        sandbox = containers.get(process.container or "") or services.get(process.service or "") or _Sandbox(0)
        if started is not None:
            threads.append(Thread(pid, tid, started, _label(process), _risk(process, mode, sandbox, inherited)))
    return threads


def start_of(tree: Tree, pid: int, tid: int) -> int | None:
    """When the thread started, or None if it has ended."""
    # The name, in brackets, may hold anything.
    fields = tree.text(f"/proc/{pid}/task/{tid}/stat").rpartition(")")[2].split()
    if len(fields) < 20 or fields[0] in ("Z", "X"):
        return None
    return int(fields[19])


def service_properties(tree: Tree, names: list[str], properties: list[str]) -> dict[str, dict[str, str]]:
    """What systemd says of those services, by name. Empty if it cannot be asked."""
    found = {}
    for block in _systemctl_show(tree, ["Id", *properties], names).split("\n\n"):
        values = dict(re.findall(r"^(\w+)=(.*)$", block, re.MULTILINE))
        if "Id" in values:
            found[values["Id"]] = values
    return found


def _risk(process: _Process, mode: _Mode, sandbox: _Sandbox, inherited: int) -> str | None:
    if mode.strict:
        return "runs in seccomp's strict mode"
    if sandbox.forbidden:
        return f"has a seccomp filter that forbids {sandbox.forbidden}"
    if mode.filters <= inherited + sandbox.filters or _TRUSTED_PROGRAMS.fullmatch(process.program):
        return None
    return "has a seccomp filter of its own"


def _modes(tree: Tree) -> Iterator[tuple[tuple[int, int], _Mode]]:
    for path in tree.glob("/proc/[0-9]*/task/[0-9]*"):
        found = _MODE.search(tree.head(f"{path}/status", _STATUS_BYTES))
        if found:
            pid, _task, tid = path.split("/")[-3:]
            # Linux counts the filters since 5.9.
            yield (int(pid), int(tid)), _Mode(int(found[1]) == _STRICT_MODE, int(found[2] or 1))


def _process(tree: Tree, pid: int) -> _Process:
    path = tree.link(f"/proc/{pid}/exe").replace(" (deleted)", "")
    program = os.path.basename(path) or tree.text(f"/proc/{pid}/comm")
    groups = tree.text(f"/proc/{pid}/cgroup")
    service = next(iter(_SERVICE.findall(groups)), None)
    container = next(iter(_CONTAINER.findall(groups)), None)
    return _Process(pid, program, service, container)


def _label(process: _Process) -> str:
    place = f"container {process.container[:12]}" if process.container else process.service
    return label(process.program, process.pid, place)


def label(program: str, pid: int, place: str | None = None) -> str:
    """How messages name a process. Any user can name a program, so only plain characters are kept."""
    details = f"pid {pid}, {place}" if place else f"pid {pid}"
    return re.sub(r"[^ -~]|[{}]", "?", f"{program or 'a process'} ({details})")


def _container_sandbox(tree: Tree, name: str) -> _Sandbox:
    """Reads a container's seccomp profile. One that cannot be found is taken for the runtime's default."""
    paths = [path for pattern in _BUNDLES for path in tree.glob(pattern.format(name))]
    try:
        profile = json.loads(tree.text(paths[0]))["linux"].get("seccomp")
    except (IndexError, KeyError, ValueError):
        return _Sandbox(1)
    if not profile:
        return _Sandbox(0)
    for call in _NEEDED_CALLS:
        actions = [rule.get("action") for rule in profile.get("syscalls") or [] if call in (rule.get("names") or [])]
        if any(action not in _PERMITTING for action in actions or [profile.get("defaultAction")]):
            return _Sandbox(1, call)
    return _Sandbox(1)


def _service_sandboxes(tree: Tree, names: set[str]) -> dict[str, _Sandbox]:
    if not names:
        return {}
    settings = [*_FOR_EACH_ARCHITECTURE, *_FOR_EACH_ALLOWED_ARCHITECTURE, *_OTHER_SETTINGS]
    version = re.search(r"\d+", _systemctl_show(tree, ["Version"], []))
    narrows = version is not None and int(version[0]) >= 248
    # x86-64 also runs i386 and x32, and arm64 runs arm.
    architectures = 2 if tree.machine.identity().architecture == "aarch64" else 3
    sandboxes = {}
    for name, values in service_properties(tree, sorted(names), settings).items():
        chosen = {setting: value for setting, value in values.items() if value not in _UNSET}
        filters = _count_filters(chosen, architectures, narrows=narrows)
        sandboxes[name] = _Sandbox(filters, _forbidden_call(chosen.get("SystemCallFilter")))
    return sandboxes


def _count_filters(chosen: dict[str, str], architectures: int, *, narrows: bool) -> int:
    """How many filters systemd installs for those settings. Any beyond them are the program's own."""
    allowed = architectures
    if narrows and chosen.get("SystemCallArchitectures") == "native":
        allowed = 1
    filters = {
        **dict.fromkeys(_FOR_EACH_ARCHITECTURE, architectures),
        **dict.fromkeys(_FOR_EACH_ALLOWED_ARCHITECTURE, allowed),
        # x32 and arm64 have no _sysctl, and i386's socketcall cannot be filtered.
        "ProtectKernelTunables": architectures - 1,
        "RestrictAddressFamilies": 2,
        "SystemCallArchitectures": 1,
    }
    return sum(count for setting, count in filters.items() if setting in chosen)


def _forbidden_call(system_call_filter: str | None) -> str | None:
    """The time call that a unit's filter forbids. systemd allows them unless the unit denies them by name."""
    if system_call_filter is None:
        return None
    denies = system_call_filter.startswith("~")
    listed = {word.partition(":")[0] for word in system_call_filter.lstrip("~").split()}
    return next((call for call in _NEEDED_CALLS if (call in listed) == denies), None)


def _systemctl_show(tree: Tree, properties: list[str], names: list[str]) -> str:
    if not tree.exists("/run/systemd/system"):
        return ""
    command = ["systemctl", "show", f"--property={','.join(properties)}", "--", *names]
    try:
        return tree.machine.run(command, seconds=_SYSTEMCTL_SECONDS)
    except FleetclockError:
        return ""
