"""Histories that would mislead a simpler gate, and the operator's own settings."""

from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions import again
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.acknowledgements import (
    Acknowledgement,
    set_aside,
)
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.judging.judge import judge
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.policy import Policy, policy_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import sample_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.summary import causes_of

from tests.support.noisy_fleets import FEW_CALLS, KINDS, NoisyFleet
from tests.support.regression_trials import history, judged, samples
from tests.support.synthetic import Host, Noise, changed, fleet, host_file, run_record

DB = Host("db1", calls=FEW_CALLS)
SOME = Noise(per_measurement=0.01, per_run=0.01)


def of_one_host(*factors):
    return [[replace(DB, slowdown=factor)] for factor in factors]


def accused(judgement):
    return sorted({entry["host"] or "group" for entry in judgement.regressions})


def with_policy(fleets, **policy):
    current = samples(fleets[-1], len(fleets) - 1, noise=SOME)
    return judge(current, history(fleets[:-1], noise=SOME), policy=Policy(**policy))


def test_3000_unchanged_hosts_pass():
    judgement = NoisyFleet(3000, 10, seed=1, disturbed=0).judged()
    assert (judgement.regressions, judgement.inconclusive) == ([], [])


@pytest.mark.parametrize(
    ("kind", "earlier"),
    [("two modes", 10), ("two modes", 39), ("fast mode", 4), ("fast mode", 58), ("lucky start", 59)],
)
def test_modes_and_luck_pass(kind, earlier):
    assert accused(NoisyFleet(50, earlier, seed=1, kinds=(kind,), types=1, disturbed=0).judged()) == []


@pytest.mark.parametrize(("kind", "upper"), [("two modes", 1.25), ("fast mode", 1)])
def test_a_level_above_both_modes_fails_and_is_counted_from_the_upper(kind, upper):
    hosts = NoisyFleet(50, 20, seed=1, kinds=(kind,), types=1)
    hosts.levels[0, -1] = hosts.levels[0].max()
    hosts.slow([0], 1.3)
    (entry,) = hosts.judged().regressions
    assert (entry["host"], entry["ratio"]) == ("host0000", pytest.approx(1.3, rel=0.08))
    assert entry["before_ns"] == pytest.approx(30 * upper, rel=0.1)


@pytest.mark.parametrize(
    ("factors", "fails"),
    [
        pytest.param([0.85] + [1] * 59, False, id="lucky at the start"),
        pytest.param([0.85] * 2 + [1] * 58, False, id="lucky twice at the start"),
        pytest.param([0.85, 0.85, 1.5] + [1] * 57, False, id="lucky twice and then disturbed"),
        pytest.param([1] * 9 + [0.85] * 3 + [1] * 48, False, id="lucky later on"),
        pytest.param([1] * 3 + [1.2] * 57, True, id="a level of three runs"),
        pytest.param([1] + [2] * 59, True, id="too fast for luck"),
        pytest.param([1, 1.25, 1, 1, 1.25, 1.25, 1, 1.25, 1, 1, 1.25], False, id="two modes"),
        pytest.param([1, 1.25, 1, 1, 1.25, 1.25, 1, 1.25, 1, 1, 1.55], True, id="above both"),
        pytest.param([1, 1, 1, 1.3, 1, 1, 1, 1, 1, 1, 1.3], True, id="disturbed once to the same level"),
        pytest.param([1.3] * 10 + [1] * 9 + [1.3], True, id="a gain of long standing is lost"),
        pytest.param([1] * 10 + [1.3] * 5 + [1.02] + [1.3] * 5, True, id="lucky while it is slow"),
    ],
)
def test_a_host_by_itself(factors, fails):
    assert bool(judged(of_one_host(*factors), noise=SOME).regressions) == fails


def test_a_slow_kernel_that_comes_back_is_no_mode():
    good, bad = [DB], [replace(DB, slowdown=1.3, kernel="6.8.0")]
    (entry,) = judged([good] * 5 + [bad] * 3 + [good] * 2 + [bad], noise=SOME).regressions
    assert entry["first_bad_run"] == run_record(10)["id"]


@pytest.mark.parametrize("flat", [0, 20])
def test_a_creep_is_reported_whole(flat):
    (entry,) = judged(of_one_host(*[1] * flat, *(1.02**week for week in range(30))), noise=SOME).regressions
    assert (entry["before_ns"], entry["after_ns"]) == (pytest.approx(30, rel=0.05), pytest.approx(53.3, rel=0.05))
    assert entry["ratio"] == pytest.approx(1.78, rel=0.05)


@pytest.mark.parametrize(("slowdown", "fails"), [(1, False), (1.3, True)])
def test_a_host_that_is_always_busy_is_judged(slowdown, fails):
    busy = replace(DB, weak=("busy",))
    judgement = judged([[busy]] * 7 + [[replace(busy, slowdown=slowdown)]], noise=SOME)
    assert (bool(judgement.regressions), judgement.inconclusive) == (fails, [])


@pytest.mark.parametrize("how", [{"slowdown": 2}, {"relative_cost": 2}, {}], ids=["the clock", "every call", "none"])
def test_a_busy_autoscaled_fleet_is_judged(how):
    weeks = [fleet(24, prefix=f"week{week}-", weak=("busy",)) for week in range(14)]
    judgement = judged([*weeks[:-1], changed(weeks[-1], image="next", **how)])
    causes = [cause["message"][:28] for cause in causes_of(judgement.regressions)]
    assert (causes, judgement.inconclusive) == (["24 hosts with the image next"] if how else [], [])


@pytest.mark.parametrize(
    ("factors", "outcome"), [([1.25], "suspect"), ([1.25] * 2, "suspect"), ([1.25] * 6, None), ([2] * 6, "history")]
)
def test_a_rise_that_comes_with_load_is_a_suspect_unless_load_cannot_explain_it(factors, outcome):
    loaded = [[replace(DB, slowdown=factor, weak=("busy",))] for factor in factors]
    judgement = judged([[DB]] * 10 + loaded, noise=SOME)
    assert [entry["kind"] for entry in (*judgement.regressions, *judgement.inconclusive)] == [outcome] * bool(outcome)


@pytest.mark.parametrize(("earlier", "outcome"), [(10, "suspect"), (20, "history")])
def test_a_steady_host_among_hosts_that_flip_is_a_suspect_until_its_history_is_long(earlier, outcome):
    hosts = NoisyFleet(400, earlier, seed=2, kinds=tuple(KINDS), types=1, disturbed=0)
    place = hosts.kinds.index("steady")
    hosts.slow([place], 1.25)
    judgement, name = hosts.judged(measure_again=True), hosts.hosts[place].name
    assert [one["kind"] for one in (*judgement.regressions, *judgement.inconclusive) if one["host"] == name] == [
        outcome
    ]
    assert name in again.suspects_of(judgement.accusations)


def test_a_fast_start_is_no_slowdown_where_hosts_are_now_and_then_fast():
    hosts = NoisyFleet(400, 20, seed=2, kinds=tuple(KINDS), types=1, disturbed=0)
    name = hosts.hosts[hosts.kinds.index("steady")].name
    for sample in [one for one in hosts.past if one.name == name][:3]:
        sample.costs -= 0.16
    assert accused(hosts.judged()) == []


@pytest.mark.parametrize("options", [{"busy": True}, {"autoscaled": True}, {"busy": True, "autoscaled": True}])
def test_modes_pass_under_load_and_on_hosts_that_do_not_last(options):
    assert accused(NoisyFleet(300, 10, seed=1, kinds=tuple(KINDS), **options).judged(measure_again=True)) == []


def test_a_disturbed_run_before_a_new_image_does_not_hide_the_image():
    new = replace(DB, image="next", slowdown=1.5)
    (entry,) = judged([[DB]] * 6 + [[replace(DB, slowdown=1.35)], [new]], noise=SOME).regressions
    assert (entry["first_bad_run"], entry["changes"][0]["after"]) == (run_record(7)["id"], "next")


@pytest.mark.parametrize("image", ["slow", "later"])
def test_a_slowdown_that_outlives_its_image_is_acknowledged_by_either_name(image):
    hosts = fleet(4, types=1, calls=FEW_CALLS)
    slow, later = (changed(hosts, image=name, slowdown=1.5) for name in ("slow", "later"))
    regressions = judged([hosts] * 5 + [slow, later], noise=SOME).regressions
    (cause,) = causes_of(regressions)
    assert cause["message"].startswith("4 hosts since the image slow")
    assert set_aside(regressions, [Acknowledgement(1, "Known", {"image": image})])[0] == []


def test_what_makes_a_system_call_dearer_is_named():
    def visit(day, spectre, rules):
        record = host_file(replace(DB, slowdown=1 + day // 5), run_record(day), noise=SOME)
        mitigations = {"meltdown": "Mitigation: PTI", "spectre_v2": spectre}
        record["host"].update(mitigations=mitigations, microcode=f"0x{day // 5}", audit_rules=rules)
        return sample_of(record)

    (entry,) = judge([visit(5, "IBRS", "12")], [visit(day, "Retpolines", "0") for day in range(5)]).regressions
    assert entry["message"].endswith(
        "Also changed: mitigations spectre_v2: Retpolines → spectre_v2: IBRS; microcode 0x0 → 0x1; audit rules 0 → 12."
    )


def test_emulated_figures_are_never_judged():
    judgement = judged([[replace(DB, weak=("busy", "emulated"))]] * 8)
    assert [entry["kind"] for entry in judgement.inconclusive] == ["weak"]


def test_measuring_again_clears_the_disturbed_and_keeps_the_slowed():
    hosts = NoisyFleet(300, 10, seed=1, kinds=tuple(KINDS))
    hosts.slow([7], 2)
    assert accused(hosts.judged(measure_again=True)) == ["host0007"]


def test_forty_hosts_slowed_by_one_image_are_one_cause():
    hosts = fleet(60, types=2, calls=FEW_CALLS)
    last = changed(hosts[:40], image="next", kernel="6.8.0", slowdown=1.31) + hosts[40:]
    last[50] = replace(last[50], clocksource="hpet", by_syscall=True)
    regressions = judged([hosts] * 5 + [last], noise=SOME).regressions
    image, lone = causes_of(regressions)
    assert (image["hosts"], lone["hosts"]) == ([host.name for host in hosts[:40]], ["host0050"])
    assert image["message"].startswith("40 hosts with the image next, at 1.3")
    assert len({entry["host"] for entry in regressions} - {None}) == 41


@pytest.mark.parametrize(
    ("slowdown", "smallest", "fails"), [(1.07, 1.1, False), (1.07, 1.04, True), (1.2, 1.1, True), (1.4, 1.5, False)]
)
def test_the_smallest_slowdown_that_matters(slowdown, smallest, fails):
    hosts = fleet(10, types=1)
    judgement = with_policy([hosts] * 6 + [changed(hosts, slowdown=slowdown)], smallest=smallest)
    assert (bool(judgement.regressions), judgement.inconclusive) == (fails, [])


def test_two_bad_runs_in_a_row():
    first = with_policy(of_one_host(1, 1, 1, 1, 1.5), bad_runs=2)
    assert (first.regressions, "1 of the 2" in first.noted[0]["reason"]) == ([], True)
    assert accused(with_policy(of_one_host(1, 1, 1, 1, 1.5, 1, 1.5), bad_runs=2)) == []
    assert accused(with_policy(of_one_host(1, 1, 1, 1, 1.5, 1.5), bad_runs=2)) == ["db1"]
    assert accused(with_policy([[DB]] * 4 + [[replace(DB, clocksource="hpet")]], bad_runs=2)) == ["db1"]


@pytest.mark.parametrize("change", [{"slowdown": 1.5}, {"clocksource": "kvm-clock"}])
def test_a_gate_on_groups_alone(change):
    hosts = fleet(5, types=1, calls=FEW_CALLS)
    one = with_policy([hosts] * 4 + [changed(hosts[:1], **change) + hosts[1:]], groups_only=True)
    assert (accused(one), [entry["host"] for entry in one.noted]) == ([], ["host0000"])
    assert accused(with_policy([hosts] * 4 + [changed(hosts, **change)], groups_only=True)) == ["group"]


@pytest.mark.parametrize(("percent", "runs", "name"), [(0.15, 1, "min_slowdown_percent"), (10, 0, "bad_runs")])
def test_a_setting_out_of_range_is_refused(percent, runs, name):
    with pytest.raises(FleetclockError, match=f"timer_results_{name} is .* must be from 1"):
        policy_of(percent, runs, groups_only=False)
