"""Hosts against their peers, and groups against their past or a baseline."""

from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.comparing.comparisons import (
    against_baseline,
)
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import Baseline

from tests.support.regression_trials import NOISES, gate_verdict, judged, samples
from tests.support.synthetic import Host, changed, fleet, run_record


def named(judgement):
    return [(entry["host"], entry["kind"]) for entry in judgement.regressions]


def generation(number, size=4, **traits):
    return fleet(size, types=1, prefix=f"gen{number}-", image=f"image-{number}", **traits)


@pytest.mark.parametrize("peers", [2, 5, 50])
def test_a_new_host_is_judged_by_its_peers(peers):
    judgement = judged([[*fleet(peers, types=1), Host("new", slowdown=1.4, kernel="6.8.0")]])
    assert named(judgement) == [("new", "peers")]
    assert judgement.regressions[0]["changes"] == [{"what": "kernel", "before": "6.1.0", "after": "6.8.0"}]


@pytest.mark.parametrize("difference", [{"instance_type": "t3.nano"}, {"cpu_model": "An older one"}])
def test_other_hardware_is_no_peer(difference):
    assert named(judged([[*fleet(8, types=1), Host("other", relative_cost=2, **difference)]])) == []


def test_a_new_host_measured_alone_is_held_against_the_groups_earlier_runs():
    judgement = judged([fleet(8, types=1)] * 3 + [[Host("new", slowdown=1.4)]])
    assert named(judgement) == [(None, "group")]


def test_one_slow_host_is_reported_once_and_does_not_accuse_its_group():
    hosts = fleet(6, types=1)
    assert named(judged([hosts] * 4 + [[replace(hosts[0], slowdown=2), *hosts[1:]]])) == [("host0000", "history")]


def test_a_first_run_has_no_baseline_however_alike_its_hosts_are():
    judgement = judged([fleet(8, types=1)])
    assert [(entry["host"], entry["kind"]) for entry in judgement.inconclusive] == [(None, "no-baseline")]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("size", "runs"), [(5, 1), (3, 4), (20, 2)])
def test_a_slower_image_fails_and_an_equal_one_passes(size, runs, noise):
    assert [gate_verdict(size, runs, slowdown, NOISES[noise]) for slowdown in (1.2, 1)] == ["fail", "pass"]


@pytest.mark.parametrize("size", [1, 4])
def test_a_slower_image_is_still_reported_when_its_hosts_have_a_history(size):
    judgement = judged([generation(1, size)] * 4 + [generation(2, size, slowdown=1.3, clocksource="kvm-clock")] * 5)
    assert sorted(named(judgement)) == [(None, "clocksource"), (None, "group")]
    assert {entry["first_bad_run"] for entry in judgement.regressions} == {run_record(4)["id"]}


def test_a_slow_canary_image_is_one_entry_dated_from_its_first_run():
    old, canaries = generation(1, 12), generation(2, 3, slowdown=1.3)
    (entry,) = judged([old] * 3 + [old + canaries] * 2).regressions
    assert (entry["host"], entry["image"], entry["first_bad_run"]) == (None, "image-2", run_record(3)["id"])


def test_a_new_cpu_model_under_the_same_instance_type_is_named():
    (entry,) = judged([generation(1)] * 3 + [changed(generation(2), cpu_model="Next", relative_cost=1.25)]).regressions
    assert "CPU model" in [change["what"] for change in entry["changes"]]


def test_a_named_baseline_takes_the_place_of_the_past():
    slow, fast = generation(1, slowdown=1.3), generation(2)
    fleets = [slow, fast, fast, generation(3, slowdown=1.3)]
    assert named(judged(fleets, baseline=Baseline("run 1", samples(slow, 0)))) == []
    assert named(judged(fleets, baseline=Baseline("run 2", samples(fast, 1)))) == [(None, "baseline")]


@pytest.mark.parametrize(("cost", "verdict"), [(0.7, "pass"), (1, "pass"), (1.2, "fail")])
def test_the_baseline_comparison_works_across_instance_types(cost, verdict):
    candidates = changed(generation(2), instance_type="m8.large", cpu_model="Next", relative_cost=cost)
    comparison = against_baseline(samples(candidates, 1), samples(generation(1), 0))
    assert comparison.verdict == verdict
    assert comparison.main.ratio == pytest.approx(cost, rel=0.02)


@pytest.mark.parametrize("baseline", [[], generation(1, weak=("emulated",)), generation(1, status="failed")])
def test_a_baseline_without_sound_figures_is_inconclusive(baseline):
    assert against_baseline(samples(generation(2), 1), samples(baseline, 0)).verdict == "inconclusive"
