"""What only a real kernel can show."""

import os

from ansible_collections.fleetclock.timers.plugins.module_utils.facts.tree import Tree


def test_files_in_proc_sys_are_read():
    assert Tree().text("/proc/sys/kernel/osrelease") == os.uname().release
