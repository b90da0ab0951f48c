import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sources import KNOWN_SOURCES, QUEUEING


@pytest.fixture
def plan(probe, tmp_path):
    def ask(cpus, *options, clocksource="tsc"):
        (tmp_path / "current").write_text(f"{clocksource}\n")
        return probe("plan", cpus, tmp_path / "current", *options)

    return ask


@pytest.mark.parametrize(
    ("cpus", "profile", "seconds"), [(2, "smoke", 1), (2, "default", 3.5), (192, "default", 12), (2, "full", 35)]
)
def test_a_plan_fits_its_budget(plan, cpus, profile, seconds):
    planned = plan(cpus, "--profile", profile)
    assert seconds / 2 < planned["seconds"] <= seconds
    assert planned["heap_mb"] < 80
    assert "jni" not in planned["skipped"]


def test_threads_double_up_to_the_cpus_and_stop_early_for_clocks_that_allocate(plan):
    counts = plan(192)["counts"]
    assert counts["nano_time"] == [2, 4, 8, 16, 32, 64, 128, 192]
    assert counts["instant_now"] == [2, 4, 8, 16]
    assert counts["empty_loop"] == []


def test_the_cap_on_workers_counts_a_spinning_updater(plan):
    counts = plan(64, "--profile", "full", "--max-workers", 6)["counts"]
    assert (counts["cached_sleep"], counts["cached_spin"]) == ([2, 4, 6], [2, 4, 5])
    alone = plan(64, "--profile", "full", "--max-workers", 1)
    assert "needs a CPU of its own" in alone["skipped"]["cached_spin"]
    assert not any(alone["counts"].values())


@pytest.mark.parametrize("clocksource", ["hpet", "acpi_pm"])
def test_a_shared_timer_gets_short_bursts_and_four_workers_unless_told(plan, clocksource):
    gentle = plan(64, "--profile", "full", clocksource=clocksource)
    assert (gentle["bursts"], gentle["window_ms"], gentle["counts"]["nano_time"]) == (True, 10, [2, 4])
    assert "stall the host" in gentle["skipped"]["cached_spin"]
    told = plan(64, "--profile", "full", "--max-workers", 8, clocksource=clocksource)
    assert (told["bursts"], told["counts"]["nano_time"]) == (True, [2, 4, 8])
    assert "cached_spin" in told["counts"]


def test_the_plan_spares_the_sources_that_the_table_names(plan):
    assert tuple(name for name in KNOWN_SOURCES if plan(8, clocksource=name)["bursts"]) == QUEUEING


def test_an_unreadable_clocksource_is_no_obstacle(probe, tmp_path):
    assert probe("plan", 8, tmp_path / "absent")["counts"]["nano_time"] == [2, 4, 8]


@pytest.mark.parametrize(("batch", "call", "tick"), [(200_000, 4, 1), (200_000, 10_000, 1), (40_000_000, 5, 4_000_000)])
def test_a_batch_lasts_its_time_whatever_a_call_costs(probe, batch, call, tick):
    assert probe("pilot", batch, call, tick) * call == pytest.approx(batch, rel=0.35)


def test_the_interval_comes_from_the_forks_and_not_from_their_batches(probe):
    # The forks' medians are 30, 31 and 32: s = 1, and Student's t for 2 degrees of freedom is 4.303.
    cost = probe("cost", "20,30,30", "31,31,31", "32,32,90")
    margin = 4.303 / 3**0.5
    assert cost == pytest.approx({"median": 31, "min": 20, "p99": 85.36, "ci_low": 31 - margin, "ci_high": 31 + margin})
