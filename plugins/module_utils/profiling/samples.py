"""Reading the output of `perf script`."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import Iterable, Iterator, NamedTuple

# A thread chooses its own name, so only the end of the line can be trusted.
_HEADER = re.compile(r"(.*?) *(-?\d+)/-?\d+ +(\d+) *")
_FRAME = re.compile(r"\t *([0-9a-f]+) (.*?) \(([/\[].*|inlined)\)")
_KERNEL_FILE = re.compile(r"\[kernel.*|.*\.ko(\.\w+)?|.*/vmlinux[^/]*")
_JIT_FILE = re.compile(r"perf-\d+\.map|anon|\[anon.*|\[JIT\].*|memfd:.*")
_KERNEL_ADDRESSES = 0xFF00 << 48
UNKNOWN, JIT = "[unknown]", "[jit]"


class Frame(NamedTuple):
    # Empty where perf found none.
    symbol: str
    # Without its folder; empty where the address is in no mapping.
    file: str
    kernel: bool

    @property
    def name(self) -> str:
        if self.symbol:
            return self.symbol
        if self.kernel:
            return "[kernel]"
        return f"[{self.file.strip('[]')}]" if self.file else UNKNOWN


class PerfSample(NamedTuple):
    pid: int
    thread_name: str
    period: int
    # Innermost first.
    frames: tuple[Frame, ...]
    # Where the program was in user space; 0 if nowhere.
    address: int


def parse(lines: Iterable[str]) -> Iterator[PerfSample]:
    header = None
    frames: list[Frame] = []
    address = 0
    for line in _ended(lines):
        found = _frame(line)
        if header and found:
            frame_address, frame = found
            frames.append(frame)
            if not address and not frame.kernel:
                address = frame_address
            continue
        following = _HEADER.fullmatch(line)
        if header and (following or not line):
            yield PerfSample(int(header[2]), header[1].strip(), int(header[3]), tuple(frames), address)
            header, frames, address = None, [], 0
        header = following or header


def _ended(lines: Iterable[str]) -> Iterator[str]:
    yield from (line.rstrip("\n") for line in lines)
    yield ""


@lru_cache(maxsize=1 << 16)
def _frame(line: str) -> tuple[int, Frame] | None:
    match = _FRAME.fullmatch(line)
    if not match:
        return None
    address, symbol, path = int(match[1], 16), match[2], match[3]
    file = os.path.basename(path).replace(" (deleted)", "")
    # A walk without frame pointers also finds "addresses" that are only small negative numbers.
    kernel = bool(_KERNEL_FILE.fullmatch(path)) or _KERNEL_ADDRESSES <= address < 2**64 - 2**20
    if symbol == UNKNOWN:
        symbol = ""
    if path == UNKNOWN:
        file = ""
    elif _JIT_FILE.fullmatch(file):
        file = JIT
    return address, Frame(re.sub(r"@@?(GLIBC|LINUX|SUNW)\w[\w.]*$", "", symbol), file, kernel)
