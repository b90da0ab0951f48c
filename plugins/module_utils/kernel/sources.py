"""The one table of clocksources. Every list of them, such as the slow ones, is made from it."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class Reading(Enum):
    """How the kernel gets the time from a source."""

    COUNTER = "the CPU's own counter"
    PARAVIRTUAL = "that counter, scaled by a page that the hypervisor keeps"
    TRAP = "a system call, and then a device access or a trap to the hypervisor"
    TICK = "a count of timer ticks"


class Source(NamedTuple):
    name: str
    reading: Reading
    # Lower is better. A host that moves to a higher one has fallen back.
    rank: int
    # All CPUs queue for one slow bus access, so reading it flat out stalls the host.
    queues: bool = False


HYPERV_PAGE = "hyperv_clocksource_tsc_page"
# The TSC's name until it is calibrated.
BOOT_STAND_IN = "tsc-early"

SOURCES = (
    Source("tsc", Reading.COUNTER, 0),
    Source("kvm-clock", Reading.PARAVIRTUAL, 1),
    # It has no fast path unless Xen declares its TSC stable.
    Source("xen", Reading.PARAVIRTUAL, 2),
    Source(HYPERV_PAGE, Reading.PARAVIRTUAL, 1),
    Source("arch_sys_counter", Reading.COUNTER, 0),
    Source("hpet", Reading.TRAP, 3, queues=True),
    Source("acpi_pm", Reading.TRAP, 4, queues=True),
    Source("pit", Reading.TRAP, 5),
    Source("hyperv_clocksource_msr", Reading.TRAP, 2),
    # What old kernels call the one above.
    Source("hyperv_clocksource", Reading.TRAP, 2),
    Source("arch_mmio_counter", Reading.TRAP, 3),
    Source("jiffies", Reading.TICK, 6),
    Source("refined-jiffies", Reading.TICK, 6),
)


def _read_by(reading: Reading) -> tuple[str, ...]:
    return tuple(source.name for source in SOURCES if source.reading is reading)


KNOWN_SOURCES = tuple(source.name for source in SOURCES)
COUNTER_SOURCES = _read_by(Reading.COUNTER)
TRAPPING = _read_by(Reading.TRAP)
TICKING = _read_by(Reading.TICK)
SLOW = (*TRAPPING, *TICKING)
QUEUEING = tuple(source.name for source in SOURCES if source.queues)

_RANKS = {source.name: source.rank for source in SOURCES}


def rank_of(name: str | None) -> int:
    """A source that is not in the table is taken for a paravirtual one."""
    return _RANKS.get("tsc" if name == BOOT_STAND_IN else name or "", _RANKS["kvm-clock"])
