"""Reads the kernel's log: whether and when it gave up on a clocksource, and which processes seccomp has killed."""

from __future__ import annotations

import ctypes
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

from ..errors import FleetclockError
from ..system.machine import LOCAL
from ..system.tree import Tree
from .sysfs import Sysfs, is_demoted

# The watchdog's wording has changed over the years. Its retries and read time-outs are not demotions.
_DEMOTIONS = (
    re.compile(r"Marking (?P<name>TSC) unstable"),
    re.compile(r"Marking clocksource '?(?P<name>[\w.-]+)'? (?:as )?unstable"),
    re.compile(r"Clocksource (?P<name>[\w.-]+) unstable"),
)
# The lines after the watchdog's verdict, which say how far off the source was.
_FIGURES = re.compile(
    r"(?:clocksource: )?\s*('[\w.-]+' (?:wd|cs)_nsec: -?\d+|'[\w.-]+' (?:wd|cs)_now: .*|Clocksource '[\w.-]+' skewed .*"
    r"|(?:Watchdog|Clocksource) +[\w.-]+ interval: .*|CPU\d+ \d+ < CPU\d+ .*)"
)
_MAX_FIGURES = 3
_RECORD = re.compile(r"\d+,\d+,(\d{1,16})\b[^;]*;(.*)")
_REST_SECONDS = 300
# The watchdog's near misses, each of which logs one of these. After the first skip here, some kernels let it rest.
WATCHDOG_RETRIED = (" times before success",)
WATCHDOG_SKIPPED = (
    "clock-skew test skipped",
    "Long readout interval, skipping watchdog check",
    " read timed out. Readout sequence took",
    "clocksource: Watchdog remote CPU ",
)
# syslog(2): two of its actions, and a line as it gives them.
_READ_ALL, _SIZE_OF_RING = 3, 10
_SYSLOG_LINE = re.compile(r"(?m)^<(\d+)>(?:\[ *(\d+)\.(\d{6})\])?(?:\[ *[TC]\d+\])? ?(.*)")
# Every line that an audit looks for matches this, whatever its case. Other lines need not leave the host.
OF_INTEREST = "unstable|warp|(wd|cs)_n|skewed|interval:|< cpu|hpet0:"

# auditd takes the records away from the kernel's log, and may just have rotated its own.
_AUDIT_LOGS = ("/var/log/audit/audit.log.1", "/var/log/audit/audit.log")
_AUDIT_TAIL_BYTES = 8 * 1024 * 1024
# A filter that only logs, traps or returns an error has sig=0.
_SECCOMP_KILL = re.compile(
    r"type=(?:1326|SECCOMP) (?:msg=)?audit\((?P<at>\d+\.\d+):\d+\):.*? pid=(?P<pid>\d+) "
    r'.*?comm=(?:"(?P<comm>[^"]*)"|(?P<hex>(?:[0-9A-F]{2})+)|\S*) '
    r".*?sig=[1-9]\d* arch=(?P<arch>[0-9a-f]+) syscall=(?P<call>\d+)"
)
# By the record's architecture: x86-64, i386, arm64 and arm.
_TIME_CALLS = {
    "c000003e": {228: "clock_gettime", 96: "gettimeofday", 201: "time"},
    "40000003": {265: "clock_gettime", 403: "clock_gettime64", 78: "gettimeofday", 13: "time"},
    "c00000b7": {113: "clock_gettime", 169: "gettimeofday"},
    "40000028": {263: "clock_gettime", 403: "clock_gettime64", 78: "gettimeofday"},
}
_X32_BIT = 0x40000000

MAX_VERDICTS, _MAX_CHARACTERS = 4, 400
# Anchored, so that a line that merely quotes these words, such as the command line, is not taken for one.
TSC_VERDICT = re.compile(
    r"(?:clocksource: |tsc: )?(?:timekeeping watchdog[^:]{0,20}: )?"
    r"(?:Marking TSC unstable|Marking clocksource '?tsc'? (?:as )?unstable|Clocksource tsc unstable"
    r"|Measured \d+ cycles TSC warp)"
)


class SeccompKill(NamedTuple):
    pid: int
    program: str
    # None if it was killed for a call that does not read the time.
    time_call: str | None


def given_up(root: Path, name: str) -> str | None:
    """Says in a sentence that the kernel has given up on a source, or None. It may still be listed, or in use."""
    line, sysfs = demotion(root, name), Sysfs(root)
    if line:
        return f'The kernel has marked {name} unstable: "{line}".'
    if is_demoted(name, sysfs.current(), sysfs.offered()):
        return f"The kernel has marked {name} unstable, as its list of sources shows. Its log no longer says why."
    return None


def demotion(root: Path, name: str) -> str | None:
    for line in with_figures(messages(Tree(root)) or []):
        matches = (pattern.search(line) for pattern in _DEMOTIONS)
        if "unstable" in line and any(match and match["name"].lower() == name for match in matches):
            return line
    return None


def quote_demotion(root: Path, name: str) -> str:
    """Quotes the log's verdict on a source, as a sentence to append to a message. Empty if it has none."""
    line = demotion(root, name)
    return f' The kernel logged: "{line}".' if line else ""


def watchdog_rested_after(root: Path, moment: float) -> bool:
    """Whether the kernel's watchdog skipped its checks after `moment`, in seconds since the boot."""
    return any(WATCHDOG_SKIPPED[0] in line and at + _REST_SECONDS > moment for at, line in stamped(Tree(root)))


def seccomp_kills(tree: Tree, since: float, *, whole_ring: bool = False) -> list[SeccompKill]:
    """Lists the kills since that time of day. `whole_ring` takes all of this boot, however the clock was set."""
    kills = []
    ring_since = 0 if whole_ring else since
    for lines, earliest in ((messages(tree) or [], ring_since), (_audit_lines(tree), since)):
        for record in filter(None, map(_SECCOMP_KILL.search, lines)):
            if float(record["at"]) >= earliest:
                # A name with a space or a quote is written in hex.
                program = record["comm"] or bytes.fromhex(record["hex"] or "").decode(errors="replace")
                call = _TIME_CALLS.get(record["arch"], {}).get(int(record["call"]) & ~_X32_BIT)
                kills.append(SeccompKill(int(record["pid"]), program, call))
    return kills


def _audit_lines(tree: Tree) -> list[str]:
    lines = []
    for name in _AUDIT_LOGS:
        with suppress(OSError), open(tree.outside(name), "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _AUDIT_TAIL_BYTES, 0))
            lines += re.findall("type=SECCOMP .*", file.read().decode(errors="replace"))
    return lines


def with_figures(lines: Iterable[str]) -> Iterator[str]:
    """Yields the lines, with the figures that follow each verdict of the watchdog joined on to it."""
    held: list[str] = []
    for line in lines:
        figures = _FIGURES.match(line)
        if figures and 0 < len(held) <= _MAX_FIGURES and "unstable" in held[0]:
            held.append(" ".join(figures[1].split()))
            continue
        if held:
            yield _joined(held)
        held = [line]
    if held:
        yield _joined(held)


def _joined(parts: list[str]) -> str:
    verdict, *figures = parts
    return f"{verdict.rstrip(':')}: {', '.join(figures)}" if figures else verdict


def messages(tree: Tree) -> list[str] | None:
    """The log's messages, or None if it is closed."""
    found = records(tree)
    if found is None:
        return None
    return [record.partition(";")[2] for record in found]


def stamped(tree: Tree) -> Iterator[tuple[float, str]]:
    """Each message, after its time in seconds since the boot."""
    for record in filter(None, map(_RECORD.fullmatch, records(tree) or [])):
        yield int(record[1]) / 1e6, record[2]


def records(tree: Tree) -> list[str] | None:
    found = tree.machine.log_records(tree.outside("/dev/kmsg"))
    if found is None and tree.machine is LOCAL and tree.root == Path("/"):
        return _records_by_system_call()
    return found


def _records_by_system_call() -> list[str] | None:
    """Reads this kernel's log as dmesg does where printk.devkmsg=off has closed /dev/kmsg."""
    klogctl = ctypes.CDLL(None).klogctl
    # Each line gains a level and a time on its way out.
    text = ctypes.create_string_buffer(2 * max(klogctl(_SIZE_OF_RING, None, 0), 0) + 1)
    if klogctl(_READ_ALL, text, len(text) - 1) < 0:
        return None
    lines = _SYSLOG_LINE.findall(text.value.decode(errors="replace"))
    return [f"{level},0,{seconds}{microseconds or 0},-;{message}" for level, seconds, microseconds, message in lines]


def tsc_lines(tree: Tree, *, ask_journal: bool) -> list[str] | None:
    """The kernel's verdicts on the TSC, or None if no log is open. The journal keeps what the ring has dropped."""
    ring = messages(tree)
    found = None if ring is None else verdicts(ring)
    if ask_journal and not found:
        return verdicts(_journal(tree, "cat")) or found
    return found


def verdicts(lines: Iterable[str]) -> list[str]:
    return [line[:_MAX_CHARACTERS] for line in with_figures(lines) if TSC_VERDICT.match(line)][:MAX_VERDICTS]


def journal_time(tree: Tree) -> float | None:
    """When the journal took down the first verdict, in seconds since 1970."""
    for line in _journal(tree, "short-unix"):
        entry = re.fullmatch(r"(\d{1,10}\.\d+) \S+ kernel: (.*)", line)
        if entry and TSC_VERDICT.match(entry[2]):
            return float(entry[1])
    return None


def ring_time(tree: Tree) -> float | None:
    """When the first verdict was given by the ring's own clock, which drifts, and stops during a suspend."""
    booted = re.search(r"(?m)^btime (\d{1,10})$", tree.text("/proc/stat"))
    since = next((at for at, line in stamped(tree) if TSC_VERDICT.match(line)), None)
    return int(booted[1]) + since if booted and since is not None else None


def _journal(tree: Tree, style: str) -> list[str]:
    command = ["journalctl", "--dmesg", "--quiet", "--no-pager", f"--output={style}", f"--grep={OF_INTEREST}"]
    try:
        return tree.machine.run(command, seconds=10).splitlines()
    except FleetclockError:
        return []
