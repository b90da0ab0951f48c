"""The health checks catch each injected fault, and blame no sound counter."""

import contextlib
import json
import os
import subprocess

import pytest

from tests.integration.c_bench.test_other_hosts import CLOCKSOURCE
from tests.support.c_programs import measure, output_of, run

CPUS = sorted(os.sched_getaffinity(0))
INJECTED_NS = 50_000


@pytest.fixture(scope="module")
def with_fault(sanitized):
    program = sanitized("faulty_counter.c")
    return lambda fault: json.loads(output_of(program, FAULT=fault))["counter"]


def until_conclusive(check, is_conclusive):
    """A busy machine may leave the bounds too wide to show anything."""
    for _ in range(20):
        if is_conclusive(counter := check()):
            break
    return counter


def test_this_machines_counter_is_proved_sound(bench):
    counter = until_conclusive(lambda: measure(bench, "--counter")["counter"], lambda c: c["verdict"] != "inconclusive")
    assert (counter["verdict"], counter["faults"], counter["backward_steps"]) == ("sound", [], 0)
    assert counter["cpus_checked"] == len(CPUS)
    assert -10_000 < counter["offset_low_ns"] < counter["offset_ns"] == 0 < counter["offset_high_ns"] < 10_000
    assert counter["frequency_hz"] == pytest.approx(counter["declared_hz"], rel=0.01)
    assert abs(counter["idle_busy_ppm"]) < counter["idle_busy_bound_ppm"] + 50
    if os.uname().machine == "x86_64":
        with open("/proc/cpuinfo") as cpus:
            assert counter["invariant"] == ("nonstop_tsc" in cpus.read().split())


def test_the_rig_adds_no_fault_of_its_own(with_fault):
    assert with_fault("none")["faults"] == []


@pytest.mark.parametrize(("fault", "sign", "words"), [("ahead", 1, "ahead of"), ("behind", -1, "behind")])
def test_an_offset_is_caught_and_bounded(with_fault, fault, sign, words):
    counter = until_conclusive(lambda: with_fault(fault), lambda c: abs(c.get("offset_ns", 0)) > 0.8 * INJECTED_NS)
    assert (counter["verdict"], counter["faults"]) == ("faulty", ["offset", "backward-steps"])
    assert 0.8 * INJECTED_NS < sign * counter["offset_ns"] < 1.001 * INJECTED_NS
    assert counter["offset_low_ns"] - 50 <= sign * INJECTED_NS <= counter["offset_high_ns"] + 50
    assert f"CPU {CPUS[-1]}'s counter" in counter["summary"]
    assert words in counter["summary"]


def test_one_step_back_by_one_tick_is_caught(with_fault):
    counter = with_fault("glitch")
    assert (counter["verdict"], counter["faults"], counter["backward_steps"]) == ("faulty", ["backward-steps"], 1)


def test_a_wrong_rate_is_caught_and_measured(with_fault):
    counter = with_fault("fast")
    assert (counter["verdict"], counter["faults"]) == ("faulty", ["wrong-rate"])
    assert counter["drift_ppm"] == pytest.approx(20_000, abs=200)


def test_a_stopped_counter_is_caught(with_fault):
    assert with_fault("stopped")["faults"] == ["wrong-rate"]


def test_a_counter_that_slows_when_idle_is_caught(with_fault):
    counter = with_fault("drowsy")
    assert "rate-varies" in counter["faults"]
    assert "slower when the CPU is idle" in counter["summary"]


def test_a_busy_host_raises_no_alarm(bench):
    with contextlib.ExitStack() as rivals:
        for cpu in CPUS[:2]:
            command = ["taskset", "-c", str(cpu), "timeout", "60", "sh", "-c", "while :; do :; done"]
            rivals.callback(rivals.enter_context(subprocess.Popen(command)).terminate)
        crowded = ["taskset", "-c", ",".join(map(str, CPUS[:2])), bench, "--counter"]
        found = [measure(*crowded, "--max-workers", workers)["counter"] for workers in (1, 2, 2)]
    assert [counter["faults"] for counter in found] == [[]] * 3
    assert all(counter["offset_low_ns"] <= 0 <= counter["offset_high_ns"] for counter in found)


def test_a_slow_kernel_clock_widens_the_bounds(bench, fake_host, write_tree):
    slow = {**fake_host, "FAKE_ROOT": write_tree({CLOCKSOURCE: "hpet"}), "FAKE_CALL_NS": 50_000}
    counter = measure(bench, "--counter", **slow)["counter"]
    assert (counter["verdict"], counter["reference"]) == ("inconclusive", "hpet")
    assert counter["idle_busy_bound_ppm"] > 500


def test_one_cpu_has_no_offset(bench):
    counter = measure("taskset", "-c", CPUS[0], bench, "--counter")["counter"]
    assert counter["cpus_checked"] == 1
    assert "offset_ns" not in counter


def test_the_check_alone_by_hand(bench):
    assert output_of(bench, "--counter", "--profile", "smoke").startswith("Counter health: ")
    assert run(bench, "--counter", "--only", "time").returncode == 2
