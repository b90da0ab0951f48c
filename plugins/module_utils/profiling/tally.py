"""From samples to figures: the share, its interval, where it goes and who calls."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import Iterable, Mapping

from ..records.profile import Profile
from .clock_frames import PARTS, in_syscall_wrapper, kernel_depth, makes_time_syscall, reading_in
from .folded import CLOCK, Stack, frame_name, plain
from .samples import JIT, UNKNOWN, Frame, PerfSample

MAX_CALLERS = 10
_Z = 1.96
_TIME_SITE_SHARE, _TIME_SITE_SAMPLES = 0.9, 3


class Tally:
    """Each sample counts once, by its period: a hardware counter's varies."""

    def __init__(self, samples: Iterable[PerfSample], process_names: Mapping[int, str]) -> None:
        # Pid 0 is the idle task.
        busy = [sample for sample in samples if sample.pid != 0 and sample.period > 0]
        self.samples = len(busy)
        self.stacks: dict[Stack, float] = defaultdict(float)
        self._parts = dict.fromkeys(PARTS, 0.0)
        self._callers: dict[tuple[str, str], float] = defaultdict(float)
        self._squares = 0.0
        mean_period = sum(sample.period for sample in busy) / max(len(busy), 1)
        sites = _time_syscall_sites(busy)
        for sample in busy:
            process = plain(process_names.get(sample.pid) or sample.thread_name)
            self._add(sample, process, sample.period / mean_period, _site(sample) in sites)
        self.not_unwound = sum(not sample.address and not _in_kernel_thread(sample) for sample in busy)
        in_kernel = [sample.frames[0] for sample in busy if kernel_depth(sample.frames)]
        self.kernel_unnamed = bool(in_kernel) and not any(frame.symbol for frame in in_kernel)

    def figures(self) -> Profile:
        share = min(sum(self._parts.values()) / self.samples, 1.0)
        low, high = wilson_interval(share, self.samples**2 / self._squares)
        callers = sorted(self._callers.items(), key=lambda entry: (-entry[1], entry[0]))[:MAX_CALLERS]
        return {
            "samples": self.samples,
            "clock_cpu_share": round(share, 5),
            "ci_low": round(low, 5),
            "ci_high": round(high, 5),
            "parts": {part: round(weight / self.samples, 5) for part, weight in self._parts.items()},
            "callers": [
                {"process": process, "name": name, "share": round(weight / self.samples, 5)}
                for (process, name), weight in callers
            ],
        }

    def _add(self, sample: PerfSample, process: str, weight: float, at_time_syscall: bool) -> None:
        reading = reading_in(sample.frames, at_time_syscall=at_time_syscall)
        depth = reading.depth if reading else 0
        inner, outer = _names(sample.frames[:depth]), _names(sample.frames[depth:])
        self._squares += weight**2
        if reading:
            self._parts[reading.part] += weight
            self._callers[process, outer[-1] if outer else UNKNOWN] += weight
        self.stacks[(process, *outer, *([CLOCK, *inner] if reading else []))] += weight

    @property
    def has_unnamed_jit_code(self) -> bool:
        return any(name == JIT for _process, name in self._callers)


def wilson_interval(share: float, samples: float) -> tuple[float, float]:
    """95%. Unlike the usual formula, it has a width at a share of 0 or 1."""
    spread = _Z * math.sqrt(share * (1 - share) / samples + _Z**2 / (4 * samples**2))
    middle, scale = share + _Z**2 / (2 * samples), 1 + _Z**2 / samples
    return max(min((middle - spread) / scale, share), 0.0), min(max((middle + spread) / scale, share), 1.0)


def _time_syscall_sites(samples: Iterable[PerfSample]) -> set[tuple[int, int]]:
    """Most of a time system call's cost is entering and leaving the kernel, where no frame names the call.

    The samples that do name it show which of the program's instructions make it, symbols or none.
    """
    calls: dict[bool | None, Counter[tuple[int, int]]] = defaultdict(Counter)
    for sample in samples:
        if sample.address:
            calls[makes_time_syscall(sample.frames)][_site(sample)] += 1
    return {
        site
        for site, count in calls[True].items()
        if count >= _TIME_SITE_SAMPLES and count >= _TIME_SITE_SHARE * (count + calls[False][site])
    }


def _site(sample: PerfSample) -> tuple[int, int]:
    return sample.pid, -1 if in_syscall_wrapper(sample.frames) else sample.address


def _in_kernel_thread(sample: PerfSample) -> bool:
    return any(frame.kernel and frame.symbol == "kthread" for frame in sample.frames)


def _names(frames: tuple[Frame, ...]) -> list[str]:
    """Outermost first, without what a failed walk made up, and with a run of nameless frames as one."""
    names: list[str] = []
    for frame in reversed(frames):
        name = frame_name(frame)
        if frame.symbol or ((frame.file or frame.kernel) and names[-1:] != [name]):
            names.append(name)
    return names
