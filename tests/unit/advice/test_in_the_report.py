import re

from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.machines import audited
from tests.support.synthetic import run_record, write_run


def test_a_comparison_recommends_once_for_hosts_whose_reasons_agree(tmp_path):
    folder = RunFolder(write_run(tmp_path / "runs", []))
    for name, cost, path in (("a", 30, "vdso"), ("b", 31, "vdso"), ("c", 600, "syscall")):
        costs = {"kvm-clock": cost, "tsc": 25}
        record = audited(tmp_path / name, path, costs=costs, machine="nitro", offered="kvm-clock tsc")
        record["host"].update(name=name, status="ok")
        folder.write_host({**record, "schema": 1, "run": run_record(0, kind="compare")})
    _table, alone, shared = re.split(r"todo/\w+.txt ", " ".join(summary(write_outputs(folder)).split()), maxsplit=2)
    assert alone.startswith("c: ") and "Switch to tsc." in alone and "600 ns on kvm-clock." in alone
    assert shared.startswith("2 hosts (b, a): ") and "30 to 31 ns on kvm-clock: the gain is small" in shared
