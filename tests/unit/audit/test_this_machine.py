"""What only a real kernel can show."""

import os
import time

from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import path_probe
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree


def test_files_in_proc_sys_are_read():
    assert Tree().text("/proc/sys/kernel/osrelease") == os.uname().release


def test_the_probe_tells_a_system_call_from_the_vdso():
    # Whatever the clocksource, the vDSO serves the coarse clock and never a thread's CPU time.
    assert path_probe.time_path(path_probe.CLOCK_REALTIME_COARSE) == "vdso"
    assert path_probe.time_path(time.CLOCK_THREAD_CPUTIME_ID) == "syscall"


def test_the_probe_claims_nothing_if_its_filter_misses(monkeypatch):
    monkeypatch.setitem(path_probe._CLOCK_GETTIME, os.uname().machine, 9999)
    assert path_probe.time_path() is None
