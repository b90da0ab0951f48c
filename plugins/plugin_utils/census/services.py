"""Names the service that a process belongs to, in a way that is the same on every host and after every restart."""

from __future__ import annotations

import re
from typing import Sequence

from ...module_utils.records.census import SOURCE, Service

UNKNOWN, OTHERS = "(unknown)", "(others)"
_POD = re.compile(r"pod([0-9a-f]{8}[-_][0-9a-f_-]{27}|[0-9a-f]{32})")
# What a Deployment, a DaemonSet, a StatefulSet or a CronJob adds to a pod's name. Its random parts have no vowels.
_GENERATED = re.compile(r"(-([b-df-hj-np-tv-xz24-9]{8,10}|\d{8}))?-[b-df-hj-np-tv-xz24-9]{5}$|-\d+$")
_CONTAINER = re.compile(r"(^|[/:-])[0-9a-f]{64}(\.scope|/|$)")
_NAMED_CONTAINER = re.compile(r"/lxc\.payload\.([^/]+)|/lxc/([^/]+)|/machine\.slice/machine-([^/]+)\.scope")
# A login's manager holds unrelated programs, and systemd-run makes up a name each time.
_NO_SERVICE = re.compile(r"user@\d+\.service|run-[pru][0-9a-f]+(-i\d+)?\.service")


def service_of(cgroup: str | None, program: str | None, pods: Sequence[str] = ()) -> str:
    """A pod, a container, a systemd unit, or else the program. `pods` are spelt `namespace_name_id`."""
    cgroup, program = cgroup or "", program or UNKNOWN
    if pod := _POD.search(cgroup):
        return f"pod {_pod_name(pod[1], pods) or program}"
    if named := _NAMED_CONTAINER.search(cgroup):
        return f"container {named[named.lastindex or 0]}"
    # A container's own name is kept beside its environment, which is never read.
    if _CONTAINER.search(cgroup):
        return f"container {program}"
    for unit in reversed(cgroup.split("/")):
        if unit.endswith(".service") and not _NO_SERVICE.fullmatch(unit):
            return _unit_name(unit)
    return program


def remedy_for(target: str, services: Sequence[Service]) -> str | None:
    """The remedy for a profile's target, unless its system calls are mostly the host's doing."""
    kind, _space, name = target.partition(" ")
    if kind == "unit":
        services = [one for one in services if one["service"] == _unit_name(name)]
    elif kind == "process":
        services = [one for one in services if name in one["programs"]]
    return services[0]["remedy"] if services and services[0]["cause"] != SOURCE else None


def _unit_name(unit: str) -> str:
    """All instances of a template are one service, since some are made for each connection."""
    return re.sub(r"@.*(?=\.service$)", "@", unit)


def _pod_name(identifier: str, pods: Sequence[str]) -> str | None:
    for folder in pods:
        namespace, _mark, rest = folder.partition("_")
        name, _mark, own = rest.rpartition("_")
        if own == identifier.replace("_", "-"):
            return f"{namespace}/{_GENERATED.sub('', name)}"
    return None
