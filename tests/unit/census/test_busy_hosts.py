"""A benchmark looks at a host's load before it adds to it."""

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import runner
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.request import BenchRequest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import bench_options
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine

from tests.support import boot_roots
from tests.support.own_shell import to_own_shell


@pytest.mark.parametrize(("busy_ticks", "asked", "given"), [(60, 0, ["1"]), (20, 0, []), (60, 8, ["8"])])
def test_a_busy_host_gets_one_worker_unless_told_otherwise(tmp_path, monkeypatch, busy_ticks, asked, given):
    boot_roots.build_running(tmp_path, {"proc/stat": "cpu 0 0 0 0 0 0 0 0\n"})
    # The host's time passes while its shell sleeps.
    passing = f"sleep() {{ echo cpu {busy_ticks} 0 0 {100 - busy_ticks} 0 0 0 0 >{tmp_path}/proc/stat; }}\n"
    planned = []
    monkeypatch.setattr(runner, "GLANCE", passing + runner.GLANCE)
    monkeypatch.setattr(runner, "ShellMachine", lambda send: ShellMachine(send, str(tmp_path)))
    monkeypatch.setattr(runner, "gather_host_facts", lambda *_machine: {"cpus": 8})
    monkeypatch.setattr(runner, "PLANNERS", [("c", "c", lambda request, _machine: planned.append(request) or [])])
    options = bench_options("db", {"timer_bench_max_workers": asked}.get)

    outcome = runner.measure_host(BenchRequest(options), to_own_shell, spares_busy=True)

    [request] = planned
    assert request.flags[4:] == given
    assert [skip["what"] for skip in outcome["skipped"]] == ["several workers"] * (given == ["1"])
    # Only the operator's own cap lets JMH and hyperfine loose on hpet.
    assert request.options["max_workers"] == asked
