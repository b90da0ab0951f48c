import pytest

from tests.support.c_programs import measure, output_of, solo_rows

CACHED = ("cached_sleep", "cached_spin", "cached_seconds")


@pytest.fixture(scope="module")
def broken_caches(sanitized):
    return sanitized("broken_caches.c")


def test_cached_clocks_are_cheap_stale_and_never_run_backwards(bench):
    results = measure(bench, "--max-workers", "2", "--only", ",".join(["gettimeofday", *CACHED]))
    rows = solo_rows(results)
    sleep, spin, seconds = (rows[name] for name in CACHED)
    for row in (sleep, spin, seconds):
        assert row["path"] == "user"
        assert row["ns_per_call"]["min"] < rows["gettimeofday"]["ns_per_call"]["min"] / 2
        assert row["cache"]["backwards_within"] == row["cache"]["backwards_between"] == 0
        assert 0 < row["cache"]["stale_median_ns"] <= row["cache"]["stale_worst_ns"]
    assert spin["cache"]["updater_cpu_share"] > sleep["cache"]["updater_cpu_share"] > 0
    assert sleep["cache"]["stale_median_ns"] > 2e5
    assert sleep["cache"]["outside_share"] > 0.2
    assert 0.2e9 < seconds["cache"]["stale_median_ns"] < 0.8e9
    assert seconds["resolution"]["observed_ns"] == 1e9
    # The spinning updater is one of the two workers.
    assert {row["benchmark"] for row in results["measurements"] if row["threads"] == 2} >= {"cached_sleep"}
    assert [row["threads"] for row in results["measurements"] if row["benchmark"] == "cached_spin"] == [1]


def test_one_worker_leaves_no_room_to_spin_and_the_sanitizers_find_nothing(sanitized):
    results = measure(sanitized(), "--max-workers", "1", "--only", "cached_spin,cached_sleep")
    assert [(row["benchmark"], row["threads"]) for row in results["measurements"]] == [("cached_sleep", 1)]
    (skipped,) = results["skipped"]
    assert skipped["what"] == "cached_spin"
    assert "needs a CPU of its own" in skipped["reason"]


@pytest.mark.parametrize(
    ("fault", "within", "between", "percent_outside", "tens_of_seconds_stale"),
    [
        ("none", 0, 0, 0, 0),
        ("steps-back", 1, 1, 100, 6),
        ("copy-for-each-thread", 0, 1, 100, 6),
        ("ahead", 0, 0, 100, 0),
    ],
)
def test_a_broken_cache_is_caught(broken_caches, fault, within, between, percent_outside, tens_of_seconds_stale):
    found = [int(word) for word in output_of(broken_caches, fault).split()]
    assert found == [within, between, percent_outside, tens_of_seconds_stale]
