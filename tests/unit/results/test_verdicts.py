import json

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.rules import measured
from ansible_collections.fleetclock.timers.plugins.plugin_utils.recording.sampling import left_out
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report import verdict
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import changed, fleet, host_file, run_record, write_run

RULES = (measured.syscall_fallback, measured.scaling_ceiling, measured.weak_figures)


@pytest.mark.parametrize(
    ("traits", "expected"),
    [
        ({}, []),
        ({"by_syscall": True}, ["syscall-fallback"]),
        ({"serialised": True}, ["scaling-ceiling"]),
        ({"serialised": True, "weak": ("busy",)}, ["weak-figures"]),
        ({"status": "failed"}, []),
    ],
)
def test_findings_from_measurements(traits, expected):
    record = host_file(fleet(1, **traits)[0], run_record(0))
    assert [finding.id for rule in RULES for finding in rule(record)] == expected


def test_the_table_is_short_and_puts_the_worst_first(tmp_path):
    hosts = fleet(50, types=1)
    hosts[40:43] = [
        *changed([hosts[40]], slowdown=2),
        *changed([hosts[41]], by_syscall=True, clocksource="hp\x1bet"),
        *changed([hosts[42]], status="unreachable"),
    ]
    text = summary(load_fleet(RunFolder(write_run(tmp_path, hosts))))
    first = text.splitlines()[2:5]
    assert [line.split()[0] for line in first] == ["host0042", "host0041", "host0040"]
    assert first[1].endswith("warning: syscall-fallback")
    assert first[2].endswith("x its group")
    assert "20 more hosts" in text
    assert "3 of 50 hosts need attention" in text
    assert "\x1b" not in text


def test_a_sample_is_steady_and_has_every_type():
    records = [host_file(host, run_record(0, kind="audit")) for host in fleet(40)]

    def sample(candidates):
        outside = left_out(candidates, 2)
        return sorted((r["host"]["instance_type"], r["host"]["name"]) for r in candidates if r not in outside)

    chosen = sample(records)
    assert len(chosen) == 8
    assert len({kind for kind, _name in chosen}) == 4
    assert sample(records[::-1]) == chosen


def test_a_regression_leads_the_verdict_on_healthy_hosts(tmp_path):
    folder = RunFolder(write_run(tmp_path, fleet(2)))
    slower = {"host": "host0001", "kind": "history", "message": "20% slower"}
    (folder.path / "regressions.json").write_text(json.dumps({"regressions": [slower]}))
    banner = verdict.section(load_fleet(folder))
    assert (banner["level"], banner["sentences"][0]) == ("failed", "1 regression in 1 host.")
