"""What an incumbent, and the operator's own limit on findings, do to a launch's verdicts."""

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.gate import judge_launch
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.plan import Plan
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.provider import Cell
from ansible_collections.fleetclock.timers.plugins.plugin_utils.qualifying.outcome import failure
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import Host, host_file, run_record

RUN = run_record(9, kind="qualify")
NEW, OLD = Cell("new", "m5"), Cell("old", "m5")
PLAN = Plan({NEW: OLD}, {NEW: ["a", "b", "c"], OLD: ["x", "y", "z"]}, {})
WARNING = {"id": "time-unsynchronised", "severity": "warning", "message": "It is adrift."}


@pytest.mark.parametrize(
    ("new", "old", "fail_on", "verdicts"),
    [
        ({}, {}, "critical", ["pass", "incumbent"]),
        ({}, {}, "warning", ["fail", "incumbent"]),
        ({"slowdown": 1.8}, {}, "never", ["fail", "incumbent"]),
        ({}, {"clocksource": "hpet"}, "never", ["pass", "incumbent"]),
        ({}, {"status": "unreachable"}, "never", ["inconclusive", "untested"]),
    ],
)
def test_only_a_fit_image_beside_a_measured_incumbent_gets_through(new, old, fail_on, verdicts, tmp_path):
    folder = RunFolder(tmp_path / RUN["id"])
    for cell, traits in ((NEW, new), (OLD, old)):
        for name in PLAN.names[cell]:
            record = host_file(Host(name, "m5", **traits), RUN)
            reboot = {"clocksource": "tsc", "available": ["tsc"], "findings": []}
            folder.write_host({**record, "reboot": reboot, "findings": [WARNING]})
    rows = judge_launch(folder, PLAN, None, fail_on)
    assert [row["verdict"] for row in rows] == verdicts, rows
    assert bool(failure(rows, strict=False)) == (verdicts[0] != "pass")
