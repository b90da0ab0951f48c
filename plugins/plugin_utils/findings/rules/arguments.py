"""Kernel arguments that bear on timekeeping."""

from __future__ import annotations

from typing import Callable, Iterator, NamedTuple

from ....module_utils.advice.advise import is_costly
from ....module_utils.advice.situation import DISABLE_TSC, Situation, situation_of
from ....module_utils.records.host_file import HostFile
from ..finding import Finding, rule


class Argument(NamedTuple):
    """Arguments with one effect. A name that ends in `=` stands for any value."""

    names: tuple[str, ...]
    effect: str
    harms: Callable[[Situation], bool] = lambda _host: False


def _may_migrate(host: Situation) -> bool:
    """Whether a guest may be moved with its TSC unchecked. AWS's own recipe has tsc=reliable, and VMware and Hyper-V
    set the same thing themselves."""
    return "hypervisor" in host.flags and "aws" not in host.traits and not {"kvm-clock", "xen"}.isdisjoint(host.offered)


# Those that can make each reading of the time a system call.
COSTLY = (*DISABLE_TSC, "vdso=0", "no-kvmclock-vsyscall")
# The first row that names an argument explains it.
ARGUMENTS = (
    Argument(
        ("tsc=reliable", "tsc=nowatchdog"),
        "stops the kernel watching the TSC, so a quiet log proves nothing and drift after a migration goes unseen",
        _may_migrate,
    ),
    Argument(DISABLE_TSC, "keeps the kernel from using the TSC as a clocksource", is_costly),
    Argument(("tsc=",), "changes how the kernel calibrates or checks the TSC"),
    Argument(("vdso=0",), "sends every reading of the time through the kernel", lambda _host: True),
    Argument(
        ("no-kvmclock",),
        "takes away the clock that stays right across a live migration",
        lambda host: (
            "hypervisor" in host.flags and not host.is_invariant and not host.traits & {"offers:xen", "vmware"}
        ),
    ),
    Argument(
        ("no-kvmclock-vsyscall",),
        "makes each reading of kvm-clock a system call",
        lambda host: host.current == "kvm-clock",
    ),
    Argument(("hpet=", "nohpet"), "changes whether the HPET can serve as the TSC's watchdog and as the fallback"),
    Argument(("clock=",), "is the deprecated spelling of clocksource="),
)


@rule("kernel-argument")
def kernel_arguments(record: HostFile) -> Iterator[Finding]:
    """The command line has an argument that bears on timekeeping, such as `tsc=reliable`, `notsc`, `vdso=0` or
    `no-kvmclock`. It is a warning where that does harm on this host."""
    host = situation_of(record)
    for word in dict.fromkeys(host.arguments):
        name, equals, _value = word.partition("=")
        row = next((row for row in ARGUMENTS if word in row.names or name + equals in row.names), None)
        if row is None:
            continue
        message, evidence = f"{word[:80]} {row.effect}.", "It is on the running kernel's command line."
        if row.harms(host):
            fix = "Unless it was added for a reason that still holds, remove it and reboot."
            yield Finding("kernel-argument", "warning", message, evidence, fix)
        else:
            yield Finding("kernel-argument", "info", message, evidence, "")
