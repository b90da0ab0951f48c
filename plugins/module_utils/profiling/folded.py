"""Folded stacks, as flame graph tools read them: `process;outer;inner count`, one a line."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache
from typing import Mapping, Tuple

from .samples import Frame

Stack = Tuple[str, ...]

# Stands once in each stack that reads the time, where the reading starts.
CLOCK = "[clock]"
OTHER = "[other]"
KERNEL_SUFFIX = "_[k]"
MAX_BYTES = 512 * 1024
_MAX_NAME = 160


def plain(name: str) -> str:
    """Cleans a name, so that it cannot pass for the format's own punctuation, or for the marker."""
    name = name[:_MAX_NAME]
    unprintable = {ord(char): "?" for char in name if not char.isprintable()}
    name = name.translate(unprintable).replace(";", ":").strip()
    if name == CLOCK:
        return "(clock)"
    return name or "?"


@lru_cache(maxsize=1 << 16)
def frame_name(frame: Frame) -> str:
    suffix = KERNEL_SUFFIX if frame.kernel else ""
    return plain(frame.name) + suffix


def fold(stacks: Mapping[Stack, float], max_bytes: int = MAX_BYTES) -> str:
    """Writes folded stacks. Past the limit they lose outer frames, and then the rarest lose all. The share stays."""
    for innermost in (None, 24, 8, 3):
        shortened: dict[Stack, float] = defaultdict(float)
        for stack, weight in stacks.items():
            shortened[_shortened(stack, innermost)] += weight
        text = _text(shortened)
        if len(text.encode()) <= max_bytes:
            return text
    kept: dict[Stack, float] = defaultdict(float)
    room = max_bytes - 100
    for stack, weight in sorted(shortened.items(), key=lambda entry: -entry[1]):
        room -= len(_line(stack, weight).encode())
        if room < 0:
            stack = (OTHER, CLOCK) if CLOCK in stack else (OTHER,)
        kept[stack] += weight
    return _text(kept)


def unfold(text: str) -> Counter[Stack]:
    """Reads folded stacks. Lines of another shape are left out."""
    stacks: Counter[Stack] = Counter()
    for line in text.split("\n"):
        names, _space, count = line.strip().rpartition(" ")
        if names and count.isascii() and count.isdigit() and len(count) < 16:
            stacks[tuple(names.split(";"))] += int(count)
    return stacks


def _shortened(stack: Stack, innermost: int | None) -> Stack:
    if innermost is None:
        return stack
    end = stack.index(CLOCK) if CLOCK in stack else len(stack)
    return stack if end <= innermost + 2 else (stack[0], OTHER, *stack[end - innermost :])


def _text(stacks: Mapping[Stack, float]) -> str:
    return "".join(_line(stack, weight) for stack, weight in sorted(stacks.items()) if round(weight))


def _line(stack: Stack, weight: float) -> str:
    return f"{';'.join(stack)} {round(weight)}\n"
