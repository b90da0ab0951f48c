"""Figures and causes that an operator reads in the terminal."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.log import with_figures
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.module_failure import module_failure
from ansible_collections.fleetclock.timers.plugins.plugin_utils.text.progress import Progress
from ansible_collections.fleetclock.timers.plugins.plugin_utils.workloads.estimate import estimate

from tests.support.audits import alarms, finding
from tests.support.machines import audited, call
from tests.support.profiles import compared, profiled

VERDICT = (
    "clocksource: timekeeping watchdog on CPU1: Marking clocksource 'tsc' as unstable because the skew is too large:"
)


def test_the_watchdogs_verdict_keeps_its_figures():
    figures = [
        "clocksource:                       'hpet' wd_nsec: 296000000 wd_now: 1f wd_last: 1 mask: ffffffff",
        "clocksource:                       'tsc' cs_nsec: 496000000 cs_now: 2f cs_last: 2 mask: ffffffffffffffff",
        "clocksource:                       'tsc' is current clocksource.",
    ]
    joined, *rest = with_figures([VERDICT, *figures, "next"])
    assert joined == f"{VERDICT} 'hpet' wd_nsec: 296000000, 'tsc' cs_nsec: 496000000"
    assert rest == [figures[2], "next"]


@pytest.mark.parametrize(
    ("said", "words"),
    [
        ("/bin/sh: 1: sudo: not found", "The host has no sudo"),
        ("bash: line 1: doas: command not found", "The host has no doas"),
        ("zsh:1: command not found: sudo", "The host has no sudo"),
        ("/bin/sh: 1: /usr/bin/python3: not found", "No usable Python"),
        ("sudo: /usr/bin/python3: command not found", "No usable Python"),
    ],
)
def test_a_missing_program_is_named(said, words):
    assert module_failure({"rc": 127, "module_stderr": said}).startswith(words)


def test_a_long_step_prints_a_few_dozen_lines_with_the_time_left():
    progress = Progress("Audit", 10_000, started=0)
    lines = list(filter(None, (progress.count(done / 2, failed=done == 1) for done in range(1, 10_001))))
    assert 20 < len(lines) < 70
    assert lines[0] == "Audit: 10 of 10,000 hosts (1 failed), about 83 min left"
    assert lines[-1] == "Audit: 10,000 of 10,000 hosts (1 failed), in 83 min"


def test_a_short_step_prints_nothing():
    progress = Progress("Audit", 3, started=0)
    assert [progress.count(second) for second in (1, 2, 3)] == [None] * 3


def test_a_share_that_a_switch_has_cut_asks_for_no_more(tmp_path):
    record = audited(tmp_path, machine="metal", offered="tsc hpet")
    record["profile"] = profiled(0.12)["profile"]
    assert alarms({"findings": findings_for(record)}) == {"clock-heavy": "warning"}
    record["profile"]["before"] = {"clocksource": "hpet", "clock_cpu_share": 0.54}
    judged = {"findings": findings_for(record)}
    assert alarms(judged) == {} and "compare" not in finding(judged, "clock-heavy")["fix"]


def test_a_profile_of_an_emulated_guest_is_weak():
    record = profiled(0.3)
    record["host"]["emulated"] = True
    assert "emulated" in finding({"findings": findings_for(record)}, "weak-figures")["message"]
    assert estimate(record, compared(hpet=640, tsc=32))["weak"] == ["emulated"]


def test_a_host_is_not_called_busy_on_a_load_below_the_limit(tmp_path):
    record = audited(tmp_path, machine="metal", offered="tsc hpet")
    record["measurements"] = [call("tsc", 30, weak=["busy"])]
    record["conditions"] = [{"step": "c", "busy_share": 0.02, "weak": []}]
    weak = finding({"findings": findings_for(record)}, "weak-figures")
    assert "kept waiting" in weak["message"] and "2%" not in weak["evidence"]


def test_no_fix_sends_tune_to_a_source_that_is_not_offered(tmp_path):
    record = audited(tmp_path, machine="metal", offered="hpet acpi_pm", cmdline="clocksource=tsc")
    assert "tune cannot select tsc" in finding(record, "cmdline-mismatch")["fix"]
