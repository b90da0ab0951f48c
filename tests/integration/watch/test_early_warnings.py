"""The watchdog's near misses, an offset between CPUs, and the rate that the kernel corrects."""

import json
import os
import time

import pytest

from tests.support.watch import BOOT_ID, NEAR_MISSES, Watched

FIRST_CPU, *_, LAST_CPU = sorted(os.sched_getaffinity(0))
# More than any wait for a CPU, however busy this machine is.
FAR_NS = 3_000_000_000
NOT_NEAR_MISSES = [
    "clocksource: timekeeping watchdog on CPU336: hpet wd-wd read-back delay of 1203520ns",
    "watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [java:812]",
    "i2c i2c-0: read timed out",
]


def write_log(host, stamped):
    host.write("dev/kmsg", "\n".join(f"4,1,{int(seconds * 1e6)},-;{line}" for seconds, line in stamped))


def on_two_cpus(folder):
    host = Watched(folder)
    host.command = ["taskset", "--cpu-list", f"{FIRST_CPU},{LAST_CPU}", *host.command]
    return host


def counts(host):
    figures = host.check()
    return figures["watchdog_retries_total"], figures["watchdog_skips_total"]


def test_each_near_miss_after_the_boot_is_counted_once_through_a_wrap_and_a_reboot(tmp_path):
    host = Watched(tmp_path)
    lines = [(5, NEAR_MISSES[0]), *enumerate(NEAR_MISSES + NOT_NEAR_MISSES, 200)]
    write_log(host, lines)
    assert counts(host) == counts(host) == (1, 4)

    write_log(host, [*lines[3:], (300, NEAR_MISSES[0])])
    assert counts(host) == (2, 4)

    host.write(BOOT_ID, "second")
    write_log(host, [(150, NEAR_MISSES[1])])
    assert counts(host) == (2, 5)

    (host.root / "dev/kmsg").unlink()
    host.run()
    assert "watchdog_skips_total" not in host.figures


@pytest.mark.parametrize(("ages", "warns"), [((30, 20, 10), True), ((3700, 20, 10), False)])
def test_three_near_misses_in_the_last_hour_are_a_warning_and_no_problem(tmp_path, ages, warns):
    host, days = Watched(tmp_path), 2 * 86400
    write_log(host, [(time.monotonic() + days - age, line) for age, line in zip(ages, NEAR_MISSES)])
    host.command = ["taskset", "--cpu-list", str(FIRST_CPU), *host.command]

    done = host.verdict(cpu=FIRST_CPU, offset_ns=days * 10**9)

    assert done.returncode == 0
    assert ("retried or skipped 3 reads" in done.stdout, "early warning" in done.stdout) == (warns, warns)


@pytest.mark.parametrize("offset", [FAR_NS, -FAR_NS])
def test_an_offset_between_cpus_is_proved_and_is_a_problem(tmp_path, offset):
    host = on_two_cpus(tmp_path)
    assert host.check()["cpu_offset_seconds"] == 0

    figures = host.check(cpu=LAST_CPU, offset_ns=offset)

    assert 1e-6 < figures["cpu_offset_seconds"] <= FAR_NS / 1e9 <= figures["cpu_offset_bound_seconds"]
    assert f"CPU {LAST_CPU}'s clock is at least" in host.said
    done = host.verdict("--json", cpu=LAST_CPU, offset_ns=offset)
    assert (done.returncode, json.loads(done.stdout)["advice"]["rule"]) == (1, "counter-faulty")
    assert host.check()["cpu_offset_seconds"] == 0


def test_a_cpu_that_answers_late_neither_feigns_an_offset_nor_clears_one(tmp_path):
    host = on_two_cpus(tmp_path)
    assert host.check(cpu=LAST_CPU, delay_us=100)["cpu_offset_seconds"] == 0
    state = host.state / "state"
    state.write_text(state.read_text().replace("cpu_offset_ns 0", "cpu_offset_ns 5000"))

    assert host.check(cpu=LAST_CPU, delay_us=100)["cpu_offset_seconds"] == 5e-6


def test_the_cpus_take_turns_until_one_disagrees(tmp_path):
    host = on_two_cpus(tmp_path)
    turns = []

    for offset in (0, 0, FAR_NS, FAR_NS, 0):
        host.check(cpu=LAST_CPU, offset_ns=offset)
        turns.append(int(host.remembered["cpu_turn"]))

    assert turns == [1, 2, 2, 2, 3]


@pytest.mark.parametrize("name", ["isolated", "nohz_full"])
def test_it_never_reads_a_clock_on_an_isolated_cpu(tmp_path, name):
    host = on_two_cpus(tmp_path)
    forbidden = {"cpu": LAST_CPU, "cpu_is_forbidden": 1}
    assert host.run(**forbidden).returncode != 0

    host.write(f"sys/devices/system/cpu/{name}", f"9000,{FIRST_CPU + 1}-{LAST_CPU}")

    assert "cpu_offset_seconds" not in host.check(**forbidden)
    assert host.verdict(**forbidden).returncode == 0


def test_the_cpus_are_not_made_to_queue_for_a_slow_source(tmp_path):
    assert "cpu_offset_seconds" not in Watched(tmp_path, offered="hpet acpi_pm").check()


@pytest.mark.parametrize(
    ("ppm", "status", "warns"), [(399, 0, False), (-401, 0, True), (499, 0, True), (500, 1, False)]
)
def test_the_correction_is_reported_and_warned_of_before_its_limit(tmp_path, ppm, status, warns):
    host = Watched(tmp_path)

    done = host.verdict(ppm=ppm)

    assert host.check(ppm=ppm)["clock_correction_ppm"] == -ppm
    assert (done.returncode, f"corrected by {abs(ppm)} ppm" in done.stdout) == (status, warns)


@pytest.mark.parametrize(("answer", "status"), [("7F7F0101,local,4,1.5,0.4,0.1,0.1,-7.25,0,0", 0), ("", 1)])
def test_chrony_working_off_an_offset_is_no_wrong_rate(tmp_path, monkeypatch, answer, status):
    host = Watched(tmp_path)
    (host.root / "run/chrony").mkdir(parents=True)
    host.write("bin/chronyc", f"#!/bin/sh\necho {answer}")
    (host.root / "bin/chronyc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{host.root}/bin:{os.environ['PATH']}")

    assert host.verdict(ppm=-83333).returncode == status
