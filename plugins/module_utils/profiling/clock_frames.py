"""Whether one stack is reading the time, and from which frame on."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, Pattern, Sequence

from .samples import Frame

# Where the time goes. A sample is in one of them.
PARTS = ("vdso", "syscall", "library", "kernel", "cpu_time")


def _any_of(*patterns: str) -> Pattern[str]:
    # Compilers add suffixes such as .constprop.0, Go adds .abi0, and perf names a stub after its target.
    return re.compile(rf"(?:{'|'.join(patterns)})(?:\.[a-z]+[.\d]*)*(?:@plt)?")


_TIME_CALLS = "clock_gettime(32|64)?|gettimeofday|time(32)?"
_SYSCALL_PREFIX = r"(__(x64|ia32|arm64|se|do)_)?(compat_)?(sys|SyS)_"
_TIME_SYSCALL = _any_of(f"{_SYSCALL_PREFIX}({_TIME_CALLS})")
_ANY_SYSCALL = _any_of(rf"{_SYSCALL_PREFIX}\w+")
_CPU_TIME = _any_of(r"(posix|process|thread)_cpu_clock_get\w*", r"cpu_clock_sample\w*")
_KERNEL_READER = _any_of(
    r"ktime_get\w*",
    "getnstimeofday(64)?|do_gettimeofday|timekeeping_get_ns",
    r"read_tsc|read_hpet|acpi_pm_read\w*|jiffies_read|pit_read",
    r"kvm_clock_(get_cycles|read)|pvclock_clocksource_read\w*|xen_clocksource_(get_cycles|read)",
    r"read_hv_clock_\w+|arch_counter_(read|get_cnt)\w*",
)
# The scheduler's clock shares readers with some sources, and stays the same whichever is chosen.
_SCHEDULER_CLOCK = _any_of(r"\w*sched_clock\w*|local_clock\w*")
_INTERRUPT = _any_of(
    r"asm_(sysvec_\w+|common_interrupt)|\w*apic_timer_interrupt|ret_from_intr|common_interrupt",
    r"(exc_)?xen_(do_)?hypervisor_callback|xen_hvm_callback_vector|el[01]\w*_irq",
)
_LIBRARY = _any_of(
    rf"_*(GI_+|libc_)?({_TIME_CALLS})(64|_syscall)?|_*timespec_get|_*ftime",
    r"std::chrono::(_V2::|__1::)?\w+_clock::now(\(\))?",
    # HotSpot, and Java's own methods as a JVM's symbol map names them.
    r"os::(javaTime(Millis|Nanos|SystemUTC)|elapsed_counter|elapsedTime)(\(.*\))?",
    "JVM_(CurrentTimeMillis|NanoTime|GetNanoTimeAdjustment)",
    r"(\S+ )?java\.lang\.System\.(currentTimeMillis|nanoTime)\(.*",
    r"(\S+ )?jdk\.internal\.misc\.VM\.getNanoTimeAdjustment\(.*",
    r"(\S+ )?java\.time\.(Instant\.now|Clock\.currentInstant|Clock\$SystemClock\.(instant|millis))\(.*",
    r"time\.(Now|now|Since|Until|runtimeNano|runtimeNow)|runtime\.(nanotime|walltime)1?",
)
# The vDSO does these too. Its inner functions have no names, so the caller has to tell.
_OTHER_VDSO = re.compile("getcpu|getrandom|getentropy|arc4random|chacha|sigreturn|vsyscall|getres|sgx|futex|hwprobe")


class ClockRead(NamedTuple):
    part: str
    # How many frames, from the innermost, belong to the reading. The next one is its caller.
    depth: int


def reading_in(frames: Sequence[Frame], *, at_time_syscall: bool = False) -> ClockRead | None:
    """Finds a stack's reading of the time. `at_time_syscall` says that the instruction is known to make such calls.

    Of the program's frames only the innermost decide, since the rest are guesses without frame pointers.
    """
    in_kernel = kernel_depth(frames)
    interrupt = next((at for at in range(in_kernel) if _is(_INTERRUPT, frames[at])), None)
    if interrupt is not None:
        return _interrupted_reading(frames, interrupt, at_time_syscall)
    in_program = _clock_depth(frames[in_kernel:])
    called = makes_time_syscall(frames)
    if called or (called is None and (at_time_syscall or (in_kernel and in_program))):
        part = "cpu_time" if any(_is(_CPU_TIME, frame) for frame in frames[:in_kernel]) else "syscall"
        return ClockRead(part, in_kernel + (in_program or in_syscall_wrapper(frames)))
    if in_kernel:
        return _kernel_reading(frames[:in_kernel])
    if not in_program:
        return None
    part = "vdso" if _in_vdso(frames[0]) else "library"
    return ClockRead(part, in_program)


def makes_time_syscall(frames: Sequence[Frame]) -> bool | None:
    """Whether the stack's system call reads the time. None if it names none, as on the kernel's way in or out."""
    named = [frame for frame in frames[: kernel_depth(frames)] if _is(_ANY_SYSCALL, frame)]
    return any(_is(_TIME_SYSCALL, frame) for frame in named) if named else None


def in_syscall_wrapper(frames: Sequence[Frame]) -> bool:
    """Whether the program is in the C library's syscall(), which does nothing but make the call."""
    return any(frame.symbol in ("syscall", "syscall@plt") for frame in frames[kernel_depth(frames) :][:1])


def kernel_depth(frames: Sequence[Frame]) -> int:
    return next((at for at, frame in enumerate(frames) if not frame.kernel), len(frames))


def _interrupted_reading(frames: Sequence[Frame], interrupt: int, at_time_syscall: bool) -> ClockRead | None:
    """Finds the reading in a stack with an interrupt, whose work is not that of the code that it stopped."""
    if not any(frame.symbol == "__schedule" for frame in frames[:interrupt]):
        return _kernel_reading(frames[:interrupt])
    # But a sample that falls due as a task loses its CPU is taken when the task returns, and is the task's own.
    stopped = reading_in(frames[interrupt + 1 :], at_time_syscall=at_time_syscall)
    if stopped is None:
        return None
    return ClockRead(stopped.part, stopped.depth + interrupt + 1)


def _kernel_reading(frames: Sequence[Frame]) -> ClockRead | None:
    readers = [at for at, frame in enumerate(frames) if _is(_KERNEL_READER, frame)]
    if not readers or any(_is(_SCHEDULER_CLOCK, frame) for frame in frames[: readers[-1] + 2]):
        return None
    return ClockRead("kernel", readers[-1] + 1)


def _clock_depth(program: Sequence[Frame]) -> int:
    depth = next((at for at, frame in enumerate(program) if not _in_vdso(frame)), len(program))
    if depth and any(_OTHER_VDSO.search(frame.symbol) for frame in program[:depth]):
        return 0
    if depth and not any(frame.symbol for frame in program[:depth]):
        callers = program[depth : depth + 1]
        if any(_OTHER_VDSO.search(frame.symbol) for frame in callers):
            return 0
    while depth < len(program) and _is(_LIBRARY, program[depth]):
        depth += 1
    return depth


def _in_vdso(frame: Frame) -> bool:
    return frame.file.startswith(("[vdso", "[vsyscall"))


@lru_cache(maxsize=1 << 16)
def _is(kind: Pattern[str], frame: Frame) -> bool:
    return bool(kind.fullmatch(frame.symbol))
