import itertools
import os
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import ntp
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import soak
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.rate import (
    EXACT,
    Rate,
    Reading,
    judge,
    rate_between,
)
from hypothesis import given
from hypothesis import strategies as st

SKIPPED = "clocksource: wd-tsc-wd read-back delay of 181880ns, clock-skew test skipped!"


def test_a_sound_clock_passes_and_the_affinity_is_put_back():
    allowed = os.sched_getaffinity(0)
    soak.check_all_cpus()
    assert os.sched_getaffinity(0) == allowed


@pytest.mark.parametrize("offset", [-(10**9), 10**9])
def test_an_offset_between_the_two_readers_is_found_whichever_is_ahead(offset):
    parent = os.getpid()
    with pytest.raises(FleetclockError, match="Time went back"):
        soak.check_all_cpus(lambda: time.monotonic_ns() + (0 if os.getpid() == parent else offset))


def test_a_single_step_back_is_found():
    calls = itertools.count()
    with pytest.raises(FleetclockError, match="Time went back"):
        soak.check_all_cpus(lambda: time.monotonic_ns() - (10**9 if next(calls) == 500 else 0))


def test_a_frozen_clock_is_found():
    with pytest.raises(FleetclockError, match="stands still"):
        soak.check_all_cpus(lambda: 42)


@pytest.mark.parametrize(
    ("tracking", "offset"),
    [
        (
            "C0000201,192.0.2.1,3,1700000000.1,0.000012,-0.000340,0.0002,-11.5,0.0,0.1,0.01,0.001,64.2,Normal\n",
            -0.00034,
        ),
        ("00000000,,0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.0,1.0,0.0,Not synchronised\n", None),
        ("506 Cannot talk to daemon\n", None),
    ],
)
def test_chronys_offset(tracking, offset):
    assert ntp.chrony_offset(tracking) == offset


@pytest.mark.parametrize(
    ("name", "age", "line", "warns"),
    [
        ("tsc", 290, SKIPPED, True),
        ("tsc", -5, SKIPPED, True),
        ("tsc", 310, SKIPPED, False),
        ("hpet", 10, SKIPPED, False),
        ("tsc", 10, "clocksource: timekeeping watchdog on CPU1: hpet retried 2 times before success", False),
    ],
)
def test_a_soak_warns_if_the_kernels_watchdog_was_resting(host, monkeypatch, name, age, line, warns):
    host.boot(f"clocksource={name}")
    host.write("dev/kmsg", f"6,512,{(1000 - age) * 10**6},-,caller=C1;{line}\n SUBSYSTEM=clocksource\n")
    monkeypatch.setattr(time, "clock_gettime", {time.CLOCK_MONOTONIC_RAW: 1000.0}.get)

    warnings = soak.observe(host.root, name, 0, None, lambda _seconds: None)

    assert ["rests for five minutes" in text for text in warnings] == [True] * warns


def test_ntps_offset_must_hold():
    for before, after in ((None, 9), (0.001, -0.02), (3, 2)):
        soak.require_ntp_held(before, after)
    with pytest.raises(FleetclockError, match=r"from 1\.0 ms to -200\.0 ms"):
        soak.require_ntp_held(0.001, -0.2)
    with pytest.raises(FleetclockError, match="no longer"):
        soak.require_ntp_held(0.001, None)


@given(st.floats(0, 3), st.floats(1, 600), st.lists(st.floats(0, 5), min_size=4, max_size=4))
def test_the_true_rate_is_within_the_bounds_however_slow_the_network(true_rate, seconds, delays):
    def reading(moment, there, back):
        return Reading(moment - there, int((100 + moment * true_rate) * 100) / 100, moment + back)

    rate = rate_between(reading(0, *delays[:2]), reading(seconds, *delays[2:]))
    assert rate.low - 1e-9 <= true_rate <= rate.high + 1e-9


def test_a_source_that_runs_two_percent_fast_fails():
    fast = rate_between(Reading(0, 50, 0.03), Reading(10, 60.2, 10.03))
    with pytest.raises(FleetclockError, match="On tsc, the host's clock ran at between 101"):
        judge("tsc", EXACT, fast)


def test_a_clock_that_was_as_wrong_before_only_warns():
    assert "not the source's" in judge("tsc", Rate(1.06, 1.08), Rate(1.069, 1.071))
    for before in (Rate(0.9, 1.1), Rate(0.92, 0.93)):
        with pytest.raises(FleetclockError):
            judge("tsc", before, Rate(1.069, 1.071))
