"""A host against its own past."""

from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.comparing.subjects import subjects_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.judging.judge import judge
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import Call, sample_of

from tests.support.regression_trials import NOISES, history, host_rates, judged, samples
from tests.support.synthetic import CALLS, Host, Noise, changed, fleet, host_file, run_record

DB = Host("db1", instance_id="i-1")
EXACT = Noise(per_measurement=0)


def slowed(*factors, **traits):
    return [[replace(DB, slowdown=factor, **traits)] for factor in factors]


def costing(factor, where, host=DB):
    return [replace(host, calls=[replace(call, ns=call.ns * factor) if where(call) else call for call in CALLS])]


def run_id(day):
    return run_record(day)["id"]


def found(judgement, *fields):
    return [tuple(entry[name] for name in fields) for entry in judgement.regressions]


@pytest.mark.parametrize("noise", NOISES)
def test_most_slowdowns_are_caught_and_few_are_invented(noise):
    caught, false_alarms = host_rates(300, 10, NOISES[noise])
    assert caught >= 0.95
    assert false_alarms < 0.01


def test_a_fleet_that_is_twice_as_noisy_raises_the_bar():
    _, false_alarms = host_rates(300, 5, Noise(per_measurement=0.06, per_run=0.06))
    assert false_alarms <= 0.02


def test_a_slowdown_is_sized_dated_and_explained():
    upgraded = slowed(1.5, kernel="6.8.0", jvm="21.0.1", image="next")
    (entry,) = judged(slowed(1, 1, 1, 1) + upgraded, noise=EXACT).regressions
    assert (entry["ratio"], entry["before_ns"], entry["after_ns"]) == (1.5, 30, 45)
    assert entry["first_bad_started"] == "2026-03-05T10:00:00Z"
    assert entry["message"] == (
        "db1: clocksource calls cost 50% more than before (c gettimeofday: 30.0 to 45.0 ns), "
        "since run 2026-03-05T10-00-00Z. Also changed: kernel 6.1.0 → 6.8.0; image base-2026.03 → next; "
        "JVM Debian 17.0.12 → Debian 21.0.1."
    )


@pytest.mark.parametrize("bad_runs", [1, 2, 3, 8, 60])
def test_a_lasting_slowdown_keeps_its_first_bad_run_and_what_changed_then(bad_runs):
    later = slowed(*[1.25] * (bad_runs - 1), kernel="6.9.0")
    judgement = judged(slowed(*[1] * 6) + slowed(1.25, kernel="6.8.0") + later)
    kernel = {"what": "kernel", "before": "6.1.0", "after": "6.8.0"}
    assert found(judgement, "first_bad_run", "changes") == [(run_id(6), [kernel])]


@pytest.mark.parametrize(
    ("factors", "first_bad"),
    [
        pytest.param([1, 1, 1, 1.8, 1, 1.3], 5, id="disturbed just before"),
        pytest.param([1.8, 1, 1, 1, 1, 1.3], 5, id="disturbed at first"),
        pytest.param([1, 1, 1, 1, 1.8, 1.8, 1, 1.3], 7, id="disturbed twice"),
        pytest.param([1, 1, 1, 1, 1.3, 1.3, 2, 1.3, 1.3], 4, id="disturbed since"),
        pytest.param([1, 1, 1, 1, 1.3, 1.3, 1.3, 1.8], 7, id="a second step"),
        pytest.param([1, 1, 1, 1, 2, 2, 2, 1.4, 1.4], 4, id="half mended"),
        pytest.param([2, 2, 2, 2, 2, 2, 1, 1, 1, 1.4], 9, id="a gain lost"),
        pytest.param([1, 20], 1, id="one earlier run"),
        pytest.param([1, 1, 1, 1, 2, 2, 2, 1], None, id="mended"),
        pytest.param([1, 1, 1, 1, 0.5], None, id="faster"),
        pytest.param([1, 1, 1, 0.7, 1, 1, 1], None, id="one lucky run"),
        pytest.param([1, 1, 1, 1, 1, 1.06], None, id="too small to matter"),
    ],
)
def test_the_first_bad_run(factors, first_bad):
    expected = [] if first_bad is None else [(run_id(first_bad),)]
    assert found(judged(slowed(*factors)), "first_bad_run") == expected


def test_a_slow_creep_is_caught():
    assert found(judged(slowed(*(1.015**day for day in range(25)))), "kind") == [("history",)]


def test_a_noisy_host_is_inconclusive_where_a_quiet_one_regressed():
    judgement = judged(slowed(1, 1.2, 0.85, 1.1, 0.8, 1.25, 0.9, 1.15, 0.95, 1.25))
    assert judgement.regressions == []
    assert [entry["kind"] for entry in judgement.inconclusive] == ["noisy"]


@pytest.mark.parametrize(
    ("factor", "where", "expected"),
    [
        (1.3, lambda call: call.language == "java" and call.reads_source, [("history", "java clocksource calls")]),
        (2, lambda call: call.benchmark == "instant_now", [("history", "java instant_now")]),
        (3, lambda call: call.benchmark == "rdtsc" and call.threads == 8, [("scaling", "scaling of c rdtsc")]),
        (9, lambda call: call.benchmark == "empty_loop", []),
        (2, lambda call: call.benchmark == "cached_millis", []),
    ],
)
def test_narrow_slowdowns_count_unless_they_are_tiny(factor, where, expected):
    assert found(judged([[DB]] * 6 + [costing(factor, where)]), "kind", "subject") == expected


def test_a_host_that_is_slower_at_everything_makes_one_entry():
    assert found(judged([[DB]] * 6 + [costing(2, lambda call: True)]), "subject") == [("clocksource calls",)]


def test_an_old_slowdown_does_not_hide_a_new_and_narrower_one():
    worse = costing(1.6, lambda call: call.benchmark == "nano_time", replace(DB, slowdown=3))
    judgement = judged([*slowed(1, 1, 1, 3, 3, 3, 3), worse])
    assert found(judgement, "subject", "first_bad_run") == [
        ("clocksource calls", run_id(3)),
        ("java nano_time", run_id(7)),
    ]


def test_collapsed_scaling_is_one_entry():
    (entry,) = judged([[DB]] * 5 + slowed(1, 1, serialised=True), noise=EXACT).regressions
    assert (entry["kind"], entry["ratio"], entry["first_bad_run"]) == ("scaling", 8, run_id(5))
    assert "and 3 other calls: next to one worker, 8 pay 8.0 times as much as before" in entry["message"]


def test_a_fallback_is_reported_while_it_lasts_even_on_weak_figures():
    fallen = slowed(1, 1, clocksource="hpet", by_syscall=True, weak=("emulated",))
    judgement = judged([[DB]] * 2 + fallen)
    assert found(judgement, "kind", "first_bad_run") == [("clocksource", run_id(2)), ("syscall", run_id(2))]
    assert "from tsc to hpet" in judgement.regressions[0]["message"]


@pytest.mark.parametrize(
    ("sources", "fell_back"),
    [("tsc kvm-clock", True), ("kvm-clock tsc", False), ("xen tsc", False), ("tsc hpet tsc", False)],
)
def test_only_a_worse_clocksource_is_a_fallback(sources, fell_back):
    judgement = judged([[replace(DB, clocksource=name)] for name in sources.split()])
    assert found(judgement, "kind") == [("clocksource",)] * fell_back


def test_emulated_figures_neither_accuse_nor_serve_as_history():
    judgement = judged([[DB]] * 5 + slowed(3, weak=("emulated",)))
    assert (judgement.regressions, [entry["kind"] for entry in judgement.inconclusive]) == ([], ["weak"])
    assert found(judged(slowed(*[3] * 6, weak=("emulated",)) + slowed(1, 1, 1, 1.3)), "kind") == [("history",)]


@pytest.mark.parametrize(
    ("before", "after", "same_machine"),
    [
        (DB, replace(DB, name="renamed"), True),
        (DB, replace(DB, instance_id="i-2"), False),
        (DB, replace(DB, instance_id=None), True),
        (replace(DB, instance_id=None), DB, True),
    ],
)
def test_machines_are_told_apart_by_instance_id(before, after, same_machine):
    judgement = judged([[before]] * 4 + [[replace(after, slowdown=2)]])
    assert (("history",) in found(judgement, "kind")) == same_machine


def test_hosts_that_share_an_id_keep_their_own_histories():
    other = replace(DB, name="db2", instance_type="small", relative_cost=2)
    assert judged([[DB, other]] * 5).regressions == []


def test_other_sources_in_a_comparison_are_not_the_hosts_cost():
    record = host_file(DB, run_record(4, kind="compare"))
    record["measurements"] += host_file(replace(DB, clocksource="hpet", by_syscall=True), run_record(4))["measurements"]
    judgement = judge([sample_of(record)], history([[DB]] * 4))
    assert (judgement.hosts, judgement.regressions, judgement.inconclusive) == (["db1"], [], [])


def test_smoke_runs_are_held_against_smoke_runs():
    cold = replace(DB, slowdown=1.4)
    past = [
        one for day in range(8) for one in (samples([cold], day, profile="smoke") if day < 3 else samples([DB], day))
    ]
    assert judge(samples([cold], 8, profile="smoke"), past).regressions == []
    assert found(judge(samples([cold], 8, profile="full"), past), "kind") == [("history",)]


@pytest.mark.parametrize("benchmark", ["gettimeofday", "rdtsc"])
def test_one_measurement_a_run_is_enough(benchmark):
    calls = [replace(CALLS[0], benchmark=benchmark)]
    assert judged(slowed(1, 1, 1, 1, calls=calls), noise=EXACT).inconclusive == []
    assert found(judged(slowed(1, 1, 1, 1.2, calls=calls), noise=EXACT), "ratio") == [(1.2,)]


def test_a_few_nanoseconds_on_the_shortest_calls_are_no_regression():
    def coarse_at(ns):
        return [replace(DB, calls=[replace(call, ns=ns) if "coarse" in call.benchmark else call for call in CALLS])]

    # As measured on a guest whose neighbour comes and goes.
    assert judged([coarse_at(ns) for ns in (6.0, 3.7, 3.7, 3.7, 3.7, 3.7, 6.2)], noise=EXACT).regressions == []


def test_weak_java_figures_are_not_passed_over_because_the_c_ones_are_sound():
    record = host_file(DB, run_record(4))
    for row in record["measurements"]:
        row["weak"] = ["clocksource-changed"] if row["language"] == "java" else []
    assert [entry["kind"] for entry in judge([sample_of(record)], history([[DB]] * 4)).inconclusive] == ["weak"]


def test_a_slowdown_of_the_whole_fleet_is_not_taken_for_its_noise():
    hosts = fleet(20, types=1)
    judgement = judged([hosts] * 2 + [changed(hosts, slowdown=1.2)] * 2)
    assert found(judgement, "kind", "first_bad_run") == [("group", run_id(2))] + [("history", run_id(2))] * 20


def test_a_move_to_system_calls_is_one_slowdown_with_the_costs_that_were_measured():
    judgement = judged([[DB]] * 4 + slowed(1, by_syscall=True), noise=EXACT)
    assert found(judgement, "kind", "before_ns", "after_ns") == [("syscall", None, None), ("history", 30, 510)]
    assert [point["ns"] for point in judgement.charts()[0]["points"]] == [30, 30, 30, 30, 510]


@pytest.mark.parametrize("interface", ["jni", "ffm"])
def test_a_native_call_is_judged_with_the_calls_that_read_the_source(interface):
    names = ("nano_time", f"{interface}_realtime", f"{interface}_monotonic", f"{interface}_monotonic_coarse")
    main, *_narrower = subjects_of(tuple(Call("java", name, name, 1, "") for name in names))
    assert [call.benchmark for call in main.calls] == list(names[:3])
