import re
from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.rules import measured
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.measuring import left_out
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.sections import overview
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import CALLS, changed, fleet, host_file, run_record, write_history, write_run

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


def test_the_terminal_is_short_and_names_every_cause(tmp_path):
    hosts = fleet(50, types=1)
    hosts[40:43] = [
        *changed([hosts[40]], slowdown=2),
        *changed([hosts[41]], by_syscall=True, clocksource="hp\x1bet"),
        *changed([hosts[42]], status="unreachable"),
    ]
    text = summary(load_fleet(RunFolder(write_run(tmp_path, hosts))))
    causes = re.findall(r"^  (host\d+): .*?\[([\w-]+)\]$", text, re.MULTILINE | re.DOTALL)
    assert causes == [("host0041", "syscall-fallback"), ("host0040", "outlier"), ("host0042", "unreachable")]
    assert "3 of 50 hosts need attention" in text
    assert len(text.splitlines()) < 30
    assert "\x1b" not in text


def test_a_host_whose_figures_are_trimmed_gets_the_same_advice(tmp_path):
    calls = [replace(call, path="syscall") for call in CALLS]
    folder = RunFolder(write_run(tmp_path, fleet(1, clocksource="hpet", by_syscall=True, calls=calls)))
    [whole], [trimmed] = (load_fleet(folder, study=study).hosts for study in (True, False))
    assert whole.situation.lacks_vdso
    assert (trimmed.situation, trimmed.advice, trimmed.need) == (whole.situation, whole.advice, whole.need)


def test_a_sample_is_steady_and_has_every_type():
    records = [host_file(host, run_record(0, kind="audit")) for host in fleet(40)]

    def sample(candidates):
        outside = left_out(candidates, 2)
        return sorted((r["host"]["instance_type"], r["host"]["name"]) for r in candidates if r not in outside)

    chosen = sample(records)
    assert len(chosen) == 8
    assert len({kind for kind, _name in chosen}) == 4
    assert sample(records[::-1]) == chosen


def test_one_count_covers_regressions_and_findings(tmp_path):
    hosts = fleet(60, types=1)
    now = changed(hosts[:40], slowdown=1.31) + hosts[40:59] + changed(hosts[59:], by_syscall=True)
    write_history(tmp_path, [hosts] * 5 + [now])
    outcome = check(str(tmp_path), None)
    outcome.write()
    judged = load_fleet(outcome.folder)
    assert overview.sentences(judged)[0] == "41 of 60 hosts need attention."
    assert {host.name for host in judged.on_list(None)} == {host.name for host in hosts[40:59]}
