import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.system.process import ProgramFailed
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import references
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.request import BenchRequest, Skipped
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.rules import measured
from hypothesis import given
from hypothesis import strategies as st

from tests.support.java_rows import CACHE, OTHER_JVM, record_with, row


@given(start_up=st.floats(0.001, 20), ns=st.floats(4, 20_000), system_share=st.floats(0, 1))
def test_start_up_cancels_out_of_hyperfines_slope(start_up, ns, system_share):
    def timer(counts, _runs):
        spent = [count * ns / 1e9 for count in counts]
        return [references.Timing(start_up + t, t * (1 - system_share), start_up + t * system_share) for t in spent]

    found = references.measure_slope(timer, "c", "gettimeofday")
    assert found["ns_per_call"]["median"] == pytest.approx(ns, rel=1e-3)
    assert found["cpu_time"]["system_share"] == pytest.approx(system_share, abs=1e-3)


def test_a_slope_lost_in_noise_is_skipped_and_never_recorded():
    with pytest.raises(Skipped, match="too noisy"):
        references.reference_row("hyperfine", "c", "gettimeofday", 1, [[-3], [30], [-1]])


def test_one_disturbed_round_does_not_lose_the_figure():
    cost = references.reference_row("hyperfine", "c", "gettimeofday", 1, [[-3], [30], [31], [29], [30]])["ns_per_call"]
    assert (cost["median"], cost["min"]) == (30, 29)


def test_jmhs_forks_give_the_interval():
    raw = [[30, 30, 90], [31, 31, 31], [32, 32, 32]]
    text = json.dumps(
        [{"benchmark": "fleetclock.jmh.Clocks.nanoTime", "threads": 2, "primaryMetric": {"rawData": raw}}]
    )
    (found,) = references.parse_jmh(text)
    assert (found["benchmark"], found["harness"], found["threads"]) == ("nano_time", "jmh", 2)
    assert found["ns_per_call"] == {"median": 31, "min": 30, "p99": 90, "ci_low": 30, "ci_high": 33.484}
    assert found["calls_per_second"] == pytest.approx(2e9 / 31)


@pytest.mark.parametrize("text", ["", "[{}]", "[3]", '[{"benchmark": "a", "threads": 1, "primaryMetric": {}}]'])
def test_damaged_jmh_results_are_a_clear_failure(text):
    with pytest.raises(ProgramFailed, match="JMH's results cannot be read"):
        references.parse_jmh(text)


def test_jmh_repeats_at_most_four_points_of_our_curves():
    counts = {"empty_loop": [1], "nano_time": [1, 2, 4, 8, 16, 32, 64, 128, 192], "new_date": [1, 2, 4, 8, 16]}
    assert references.jmh_schedule({**counts, "jni_empty": [1]}) == {
        1: ["empty_loop", "nano_time", "new_date"],
        2: ["nano_time", "new_date"],
        16: ["nano_time", "new_date"],
        192: ["nano_time"],
    }
    assert references.jmh_schedule({"nano_time": [1]}) == {1: ["nano_time"]}


def test_neither_hammers_a_shared_timer_unless_told(tmp_path):
    folder = tmp_path / "sys/devices/system/clocksource/clocksource0"
    folder.mkdir(parents=True)
    (folder / "current_clocksource").write_text("hpet\n")
    references.refuse_on_shared_timer(BenchRequest({"max_workers": 1}), Tree(tmp_path))
    with pytest.raises(Skipped, match="stall a host on hpet"):
        references.refuse_on_shared_timer(BenchRequest({"max_workers": 0}), Tree(tmp_path))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row("nano_time", 30), row("nano_time", 34, harness="jmh")], ["jmh-disagrees"]),
        ([row("nano_time", 34), row("nano_time", 30, harness="jmh")], ["jmh-disagrees"]),
        ([row("nano_time", 30), row("nano_time", 33, harness="jmh")], []),
        ([row("nano_time", 30), row("nano_time", 40, harness="jmh", margin=0.3)], []),
        ([row("nano_time", 30), row("nano_time", 60, harness="jmh", **OTHER_JVM)], []),
        ([row("nano_time", 30), row("nano_time", 600, harness="jmh", clocksource="hpet")], []),
        ([row("empty_loop", 0.5), row("empty_loop", 3, harness="jmh")], []),
        (
            [row("current_time_millis", 30), row("current_time_millis", 40, harness="hyperfine")],
            ["hyperfine-disagrees"],
        ),
    ],
)
def test_disagreement_is_a_finding(rows, expected):
    assert [finding.id for finding in measured.harness_disagreement(record_with(rows))] == expected


def test_the_finding_gives_both_figures():
    rows = [row("nano_time", ns, harness=by, threads=2, **OTHER_JVM) for ns, by in ((30, "native"), (45, "jmh"))]
    (finding,) = measured.harness_disagreement(record_with(rows))
    assert finding.evidence == "java nano_time, 2 threads, Eclipse Adoptium 25: 30.0 ns by ours, 45.0 ns by JMH."


def test_a_cached_clock_that_ran_backwards_is_a_finding():
    assert not list(measured.cache_ran_backwards(record_with([row("cached_sleep", 1, cache=CACHE)])))
    broken = row("cached_sleep", 1, cache={**CACHE, "backwards_between": 3})
    (finding,) = measured.cache_ran_backwards(record_with([broken]))
    assert (finding.id, finding.evidence) == ("cached-clock-backwards", "java cached_sleep: 3 of 5,000,000 readings.")
