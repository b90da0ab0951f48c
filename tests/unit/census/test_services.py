"""From what a census heard to services, causes and findings."""

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.census.services import remedy_for, service_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.census.tally import MAX_SERVICES, census_sections
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.acceptance import is_accepted
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for, judge_host
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.acknowledgements import (
    parse_acknowledgements,
)
from hypothesis import given
from hypothesis import strategies as st

from tests.support.audits import alarms, finding
from tests.support.censuses import caller, counted, heard
from tests.support.runs import VALIDATOR
from tests.support.synthetic import Host

FAST, SLOW = Host("web"), Host("db", clocksource="hpet", by_syscall=True)
UID, ID = "0a1b2c3d-1111-2222-3333-444455556666", "f" * 64
IN_POD = f"/kubepods.slice/kubepods-pod{UID.replace('-', '_')}.slice/cri-containerd-{ID}.scope"


@pytest.mark.parametrize(
    ("cgroup", "service"),
    [
        ("/system.slice/cassandra.service", "cassandra.service"),
        ("/system.slice/system-sshd.slice/sshd@7-10.0.0.1:22-10.0.0.2:5101.service", "sshd@.service"),
        ("/system.slice/slurmd.service/job_12/step_0", "slurmd.service"),
        ("/user.slice/user-1000.slice/user@1000.service/app.slice/sync.service", "sync.service"),
        ("/user.slice/user-1000.slice/user@1000.service/app.slice/tmux.scope", "java"),
        ("/user.slice/user-0.slice/session-4.scope", "java"),
        ("/system.slice/run-r0123456789abcdef0123456789abcdef.service", "java"),
        ("/system.slice/run-parts.service", "run-parts.service"),
        (f"/system.slice/docker-{ID}.scope", "container java"),
        (f"/docker/{ID}/system.slice/app.service", "container java"),
        (f"/machine.slice/libpod-{ID}.scope/container", "container java"),
        ("/lxc.payload.build7/system.slice/cron.service", "container build7"),
        (IN_POD, "pod java"),
        (None, "java"),
    ],
)
def test_a_cgroup_names_the_service(cgroup, service):
    assert service_of(cgroup, "java") == service


@pytest.mark.parametrize("cgroup", [IN_POD, f"/kubepods/besteffort/pod{UID}/{ID}"])
@pytest.mark.parametrize("suffix", ["", "-7d9c5b8f6d-x2x4q", "-x2x4q", "-12", "-29012345-x2x4q"])
def test_all_replicas_of_a_pod_are_one_service(cgroup, suffix):
    pods = ["other_web_1234", f"shop_order-store{suffix}_{UID}"]
    assert service_of(cgroup, "java", pods) == "pod shop/order-store"


@given(st.none() | st.text("/@.-_podlxc0f \n\\") | st.text(), st.none() | st.text(), st.lists(st.text()))
def test_any_process_gets_a_name(cgroup, program, pods):
    assert service_of(cgroup, program, pods)


@pytest.mark.parametrize(
    ("host", "call", "facts", "cause", "ns", "saved_ns"),
    [
        (SLOW, {}, {}, "source", 525, 500),
        (SLOW, {"file": None}, {}, "source", 525, 500),
        (SLOW, {"clock": "monotonic_raw"}, {}, "source", 525, 500),
        (SLOW, {"clock": "monotonic_raw"}, {"kernel": "4.14.355"}, "clock", 525, 100),
        (SLOW, {"clock": "thread_cputime"}, {}, "clock", 1000, 0),
        (SLOW, {"file": "/opt/app"}, {}, "program", 525, 100),
        (SLOW, {"file": "/opt/app", "clock": "time"}, {}, "program", 400, 0),
        (FAST, {"clock": "tai"}, {}, "clock", 525, 0),
        (FAST, {"file": None}, {}, "program", 525, 0),
        (FAST, {"file": "/opt/lib/libstdc++.so.6.0.30 (deleted)"}, {}, "library", 525, 0),
        (FAST, {"file": "/opt/lib/libqueue.so"}, {}, "library", 525, 0),
        (FAST, {"file": "/opt/a.sort/app", "static": True}, {}, "program", 525, 0),
    ],
)
def test_a_call_has_its_cause_its_cost_and_what_a_fast_source_saves(host, call, facts, cause, ns, saved_ns):
    record = counted(host, caller("db.service", 1e6, **call), **facts)

    VALIDATOR.validate(record)
    [row] = record["census"]
    assert (row["service"], row["cause"], row["calls_per_second"]) == ("db.service", cause, 1e6)
    assert (row["cores"], row["cores_regained"], row["margin"]) == (ns / 1000, saved_ns / 1000, 0)


def test_where_the_host_has_no_vdso_no_program_is_blamed_and_no_gain_is_promised():
    host = {**counted(SLOW), "audit": {"path": "syscall", "coarse_path": "syscall"}}
    [row] = census_sections(heard(caller("db.service", 1e6, file="/opt/app")), host)["census"]
    assert (row["cause"], row["cores_regained"]) == ("source", 0)


def test_a_burst_has_a_wide_margin():
    [row] = counted(FAST, {**caller("job.service", 0, file="/opt/job"), "calls": [1e6, *[0] * 9]})["census"]
    assert (row["calls_per_second"], row["margin"]) == (1e5, 1)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 10**6), st.sampled_from(["[vdso]", "/a", "/b.so", None]))))
def test_no_call_is_lost_and_the_rows_are_bounded(calls):
    rows = counted(SLOW, *(caller(f"s{number}.service", rate, file) for number, rate, file in calls))["census"]

    assert len(rows) <= MAX_SERVICES + 1
    assert sum(row["calls_per_second"] for row in rows) == sum(rate for _number, rate, _file in calls)
    assert all(row["calls_per_second"] == sum(part["calls_per_second"] for part in row["parts"]) for row in rows)


def test_services_past_the_limit_are_told_as_one_and_are_no_finding():
    record = counted(FAST, *(caller(f"s{number}.service", 5000, "/a") for number in range(MAX_SERVICES + 10)))
    assert (record["census"][-1]["service"], record["census"][-1]["calls_per_second"]) == ("(others)", 50_000)
    assert alarms(record) == {}


@pytest.mark.parametrize(("rate", "is_finding"), [(19_000, False), (19_100, True)])
def test_a_hundredth_of_a_core_is_a_finding_even_on_tsc(rate, is_finding):
    record = counted(FAST, caller("ml.service", rate, "/opt/libstdc++.so.6"))
    assert alarms(record) == ({"service-misses-vdso": "warning"} if is_finding else {})


def test_a_service_with_two_causes_gets_both_remedies():
    record = counted(SLOW, caller("db.service", 1e6), caller("db.service", 1e5, "/opt/libstdc++.so.6"))
    assert "Run the tune playbook" in finding(record, "service-pays-for-source")["fix"]
    assert finding(record, "service-misses-vdso")["fix"].startswith("Replace /opt/libstdc++.so.6")


def test_a_finding_is_accepted_for_one_service_or_with_its_cause():
    record = counted(SLOW, caller("db.service", 1e6), caller("a.service", 1e5, "/a"), caller("b.service", 1e5, "/b"))
    entries = parse_acknowledgements(
        b"- {finding: service-misses-vdso, service: a.*, reason: A vendor's}\n"
        b"- {finding: slow-clocksource, host: db, reason: It retires}"
    )
    standing = [one for one in record["findings"] if "service" in one and not is_accepted(one, record, entries)]
    assert [one["service"] for one in standing] == ["b.service"]


def test_a_declared_slow_source_makes_its_cost_information():
    record = counted(SLOW, caller("db.service", 1e6), declared={"clocksource": "hpet"})
    assert finding(record, "service-pays-for-source")["severity"] == "info"


def test_32_bit_programs_are_said_to_be_unseen():
    record = counted(FAST)
    record["census_summary"]["unseen"] = ["agent"]
    judge_host(record)
    assert "agent" in finding(record, "census-incomplete")["evidence"]


@pytest.mark.parametrize(
    ("target", "file"),
    [("unit b@main.service", "/b"), ("process other", "/b"), ("the whole host", "/a"), ("unit db.service", None)],
)
def test_a_profile_gets_the_remedy_of_its_own_target(target, file):
    calls = (
        caller("a.service", 1e6, "/a"),
        caller("b@main.service", 1e5, "/b", program="other"),
        caller("db.service", 9),
    )
    remedy = remedy_for(target, counted(SLOW, *calls)["census"])
    assert (remedy and remedy.split()[0]) == file


@pytest.mark.parametrize(
    ("log", "counter", "severity"),
    [
        ([], {}, None),
        ([], {"verdict": "faulty", "summary": "It goes back."}, "warning"),
        (["clocksource: timekeeping watchdog on CPU1: Marking clocksource 'tsc' as unstable"], {}, "warning"),
        (["tsc: Marking TSC unstable due to boot parameter"], {}, "info"),
    ],
)
def test_programs_that_read_the_counter_are_named_where_it_is_faulty_or_lost(log, counter, severity):
    record = {**counted(Host("db", clocksource="kvm-clock")), "counter": counter}
    record["audit"].update(kernel_log=log, counter_readers=["valkey-server", "postgres"])

    found = [one for one in findings_for(record) if one["id"] == "reads-counter"]

    named = [(one["message"].split()[0], one["severity"]) for one in found]
    assert named == ([("valkey-server", severity), ("postgres", severity)] if severity else [])
