"""Programs that can read the CPU's counter themselves, and so are not protected by a safe clocksource."""

from __future__ import annotations

from typing import NamedTuple

from ..system.tree import Tree


class CounterReader(NamedTuple):
    process: str
    when: str
    remedy: str
    source: str


READERS = (
    CounterReader(
        "valkey-server",
        "by default in recent releases, and if built with USE_PROCESSOR_CLOCK in earlier ones",
        "If INFO shows a monotonic_clock other than POSIX, rebuild it with NO_PROCESSOR_CLOCK.",
        "Valkey, src/monotonic.c",
    ),
    CounterReader(
        "redis-server",
        "if built with USE_PROCESSOR_CLOCK",
        "If INFO shows a monotonic_clock other than POSIX, rebuild it without that.",
        "Redis, src/monotonic.c",
    ),
    CounterReader(
        "postgres",
        "since version 19, for EXPLAIN ANALYZE, and on some CPUs even where the kernel does not",
        "Set timing_clock_source to system.",
        "PostgreSQL, src/common/instr_time.c",
    ),
)


def running_readers(tree: Tree) -> list[str]:
    names = set(tree.first_lines("/proc/[0-9]*/comm").values())
    return [reader.process for reader in READERS if reader.process in names]
