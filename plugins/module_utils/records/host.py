"""The `host` section of a host file."""

from __future__ import annotations

import sys
from typing import TypedDict

from .notes import ALWAYS, NEEDED, one_of, such_as

if sys.version_info >= (3, 9):
    from typing import Annotated

STATUSES = ("ok", "failed", "unreachable")
_MACHINES = "bare-metal kvm nitro xen-hvm xen-pv xen-pvh hyperv vmware virtualbox wsl qemu unknown-vm unknown"


class Clocksources(TypedDict, total=False):
    current: Annotated[str | None, ALWAYS]
    available: Annotated[list[str], ALWAYS, "Best rating first."]


class Declared(TypedDict, total=False):
    """What the host's variables ask of tune. What they leave at its default is not here."""

    clocksource: Annotated[str, "clocksource_name, unless that is auto."]
    state: Annotated[str, one_of("absent")]
    persist: Annotated[str, one_of("unit", "none")]
    problem: Annotated[str, "Why the variables cannot be used."]


class HostFacts(TypedDict, total=False):
    name: Annotated[str, NEEDED, "The inventory's name for the host."]
    status: Annotated[str, NEEDED, one_of(*STATUSES)]
    error: Annotated[str | None, ALWAYS]
    pending: Annotated[bool, one_of(True), "The run has not reached this host."]
    sampled: Annotated[bool, one_of(False), "The host is outside the run's sample."]
    platform: Annotated[str | None, "container, or else the same as machine."]
    machine: Annotated[str | None, such_as(*_MACHINES.split())]
    cloud: Annotated[str | None, such_as("aws", "azure", "gcp")]
    emulated: bool
    instance_type: str | None
    instance_id: str | None
    machine_id: Annotated[str | None, "A digest of /etc/machine-id."]
    image: str | None
    os: str | None
    arch: str
    cpu_model: str | None
    cpu_flags: Annotated[list[str], "Those that bear on the counter."]
    cpus: Annotated[int | None, {"minimum": 1}]
    sockets: int | None
    memory_nodes: int | None
    governor: str | None
    steal_share: Annotated[float | None, "Since boot, from 0 to 1."]
    microcode: str
    mitigations: Annotated[dict[str, str], "The kernel's word on each flaw that affects the CPU, by the flaw's name."]
    audit_rules: Annotated[str, "off, or the number of rules on system calls, as in `12 loaded`. Only root is told."]
    kernel: str
    cmdline: Annotated[str, "All that is not known to be harmless is masked."]
    libc: str | None
    jvm: Annotated[object, {"type": ["object", "null"]}, "The default JVM's vendor and version."]
    clocksource: Clocksources
    declared: Declared
    labels: Annotated[dict[str, str], "From timer_results_host_labels."]


def type_of(host: HostFacts) -> str | None:
    """The instance type, or else the CPU's model, so that a host is not taken for one with another CPU."""
    return host.get("instance_type") or host.get("cpu_model")


def offered_by(host: HostFacts) -> list[str]:
    return host.get("clocksource", {}).get("available", [])
