"""Observes whether reading the time enters the kernel. It takes one fork, and measures nothing."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
import time

_CLOCK_GETTIME = {"x86_64": 228, "aarch64": 113}
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER_MODE = 38, 22, 2
_LOAD_WORD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_REFUSE, _ALLOW = 0x00050000 | errno.EPERM, 0x7FFF0000
_UNKNOWN, _VDSO, _SYSCALL = 10, 11, 12
# Python has no name for it.
CLOCK_REALTIME_COARSE = 5


def time_path(clock: int = time.CLOCK_REALTIME) -> str | None:
    """How a reading of the time is served: `vdso`, `syscall`, or None where it cannot be proved."""
    number = _CLOCK_GETTIME.get(os.uname().machine)
    if number is None:
        return None
    try:
        child = os.fork()
    except OSError:
        return None
    if child == 0:
        answer = _UNKNOWN
        try:
            answer = _experiment(number, clock)
        finally:
            os._exit(answer)
    status = os.waitpid(child, 0)[1]
    if not os.WIFEXITED(status):
        return None
    return {_VDSO: "vdso", _SYSCALL: "syscall"}.get(os.WEXITSTATUS(status))


def _experiment(number: int, clock: int) -> int:
    """Forbids the system call, and reads the time. A reading that still succeeds was served by the vDSO."""
    steps = ((_LOAD_WORD, 0, 0, 0), (_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _REFUSE), (_RETURN, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    if prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0) or prctl(_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(program), 0, 0):
        return _UNKNOWN
    # The control: this clock always needs the kernel, so the filter must stop it.
    if _can_read(time.CLOCK_PROCESS_CPUTIME_ID):
        return _UNKNOWN
    return _VDSO if _can_read(clock) else _SYSCALL


def _can_read(clock: int) -> bool:
    try:
        time.clock_gettime(clock)
    except OSError:
        return False
    return True
