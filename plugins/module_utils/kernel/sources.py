"""The one table of clocksources. Every list of them, such as the slow ones, is made from it."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Access(Enum):
    """How the kernel gets the time from a source."""

    COUNTER = "the CPU's own counter"
    PARAVIRTUAL = "that counter, scaled by a page that the hypervisor keeps"
    TRAP = "a system call, and then a device access or a trap to the hypervisor"
    TICK = "a count of timer ticks"


class Clocksource(NamedTuple):
    name: str
    access: Access
    # Lower is better. A host that moves to a higher one has fallen back.
    rank: int
    # All CPUs queue for one slow bus access, so reading it flat out stalls the host.
    queues: bool = False


HYPERV_PAGE = "hyperv_clocksource_tsc_page"
# The TSC's name until it is calibrated.
BOOT_STAND_IN = "tsc-early"

SOURCES = (
    Clocksource("tsc", Access.COUNTER, 0),
    Clocksource("kvm-clock", Access.PARAVIRTUAL, 1),
    # It has no fast path unless Xen declares its TSC stable.
    Clocksource("xen", Access.PARAVIRTUAL, 2),
    Clocksource(HYPERV_PAGE, Access.PARAVIRTUAL, 1),
    Clocksource("arch_sys_counter", Access.COUNTER, 0),
    Clocksource("hpet", Access.TRAP, 3, queues=True),
    Clocksource("acpi_pm", Access.TRAP, 4, queues=True),
    Clocksource("pit", Access.TRAP, 5),
    Clocksource("hyperv_clocksource_msr", Access.TRAP, 2),
    # What old kernels call the one above.
    Clocksource("hyperv_clocksource", Access.TRAP, 2),
    Clocksource("arch_mmio_counter", Access.TRAP, 3),
    Clocksource("jiffies", Access.TICK, 6),
    Clocksource("refined-jiffies", Access.TICK, 6),
)


def _read_by(access: Access) -> tuple[str, ...]:
    return tuple(source.name for source in SOURCES if source.access is access)


KNOWN_SOURCES = tuple(source.name for source in SOURCES)
COUNTER_SOURCES = _read_by(Access.COUNTER)
TRAPPING = _read_by(Access.TRAP)
TICKING = _read_by(Access.TICK)
SLOW = (*TRAPPING, *TICKING)
QUEUEING = tuple(source.name for source in SOURCES if source.queues)

_RANKS = {source.name: source.rank for source in SOURCES}


def rank_of(name: str | None) -> int:
    """A source's rank. One that is not in the table is taken for a paravirtual one."""
    if name == BOOT_STAND_IN:
        name = "tsc"
    return _RANKS.get(name or "", _RANKS["kvm-clock"])
