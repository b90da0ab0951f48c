import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import state
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.acknowledgements import Acknowledgement

from tests.support.synthetic import Host, host_file, run_record


def audit_of(source, offered=(), **audit):
    record = {**host_file(Host("db1", clocksource=source), run_record(0, kind="audit")), "audit": audit}
    record["host"]["cpu_flags"] = ["tsc", "constant_tsc", "nonstop_tsc"]
    record["host"]["clocksource"]["available"][:0] = offered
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
    assert state(audit_of(source, [] if log else ["tsc"], kernel_log=log))["fell_back"] == expected


LOST = ["tsc: Marking TSC unstable due to clocksource watchdog"]


@pytest.mark.parametrize(
    ("source", "log", "finding", "standing", "accepted"),
    [
        ("hpet", [], "slow-clocksource", [], ["syscall_reads", "fell_back"]),
        ("hpet", [], "next-boot-differs", ["syscall_reads", "fell_back"], []),
        # To accept the cost is not to accept the fault behind it.
        ("hpet", LOST, "syscall-fallback", ["fell_back"], ["syscall_reads"]),
        ("kvm-clock", LOST, "tsc-unstable", [], ["fell_back"]),
        ("tsc", [], "syscall-fallback", [], []),
    ],
)
def test_a_fault_stands_until_all_of_it_is_accepted(source, log, finding, standing, accepted):
    record = audit_of(source, [] if log else ["tsc"], kernel_log=log, path="syscall" if source == "hpet" else "vdso")
    fields = state(record, [Acknowledgement(1, "Known", {"host": "db1"}, finding)])

    assert [name for name in ("syscall_reads", "fell_back") if fields[name]] == standing
    assert [name for name in ("syscall_reads", "fell_back") if fields[f"{name}_accepted"]] == accepted


@pytest.mark.parametrize(("declared", "stands"), [("hpet", 0), ("tsc", 1)])
def test_the_cost_of_a_declared_source_is_accepted(declared, stands):
    record = audit_of("hpet", ["tsc"], path="syscall")
    record["host"]["declared"] = {"clocksource": declared}

    assert (state(record)["fell_back"], state(record)["syscall_reads"]) == (stands, stands)


def test_a_host_that_was_not_reached_clears_no_alert():
    assert state(host_file(Host("db1", status="unreachable"), run_record(0))) == {"ok": 0}
