import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import state

from tests.support.synthetic import Host, host_file, run_record


def audit_of(source, **audit):
    record = {**host_file(Host("db1", clocksource=source), run_record(0, kind="audit")), "audit": audit}
    record["host"]["cpu_flags"] = ["tsc", "constant_tsc", "nonstop_tsc"]
    return {**record, "findings": findings_for(record)}


@pytest.mark.parametrize(("path", "expected"), [("syscall", 1), ("vdso", 0), (None, None)])
def test_an_audit_tells_the_path_only_if_it_saw_it(path, expected):
    assert state(audit_of("tsc", path=path)).get("syscall_reads") == expected


@pytest.mark.parametrize(
    ("source", "log", "expected"),
    [
        ("tsc", [], 0),
        ("kvm-clock", [], 0),
        ("kvm-clock", ["tsc: Marking TSC unstable due to clocksource watchdog"], 1),
        ("hpet", [], 1),
    ],
)
def test_a_fallback_is_a_demoted_tsc_or_a_source_of_last_resort(source, log, expected):
    assert state(audit_of(source, kernel_log=log))["fell_back"] == expected


def test_a_host_that_was_not_reached_clears_no_alert():
    assert state(host_file(Host("db1", status="unreachable"), run_record(0))) == {"ok": 0}
