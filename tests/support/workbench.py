"""A place to run benchmark programs on this machine, as a step does."""

from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.work_dir import WorkDir
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.workbench import Workbench
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine

from tests.support.own_shell import to_own_shell


def work_dir(folder):
    found = WorkDir(str(folder), ShellMachine(to_own_shell))
    found.prepare()
    return found


def workbench(folder):
    return Workbench(work_dir(folder))
