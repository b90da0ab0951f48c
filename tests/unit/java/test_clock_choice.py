import html
import json
import re

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.page import render_report
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.clocks import DURATION, WALL, choose
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.java_rows import CACHE, full_profile_rows, record_with, row

C_ROWS = [
    row("time", 4, 1e9),
    row("gettimeofday", 28.5, 1e3),
    row("clock_gettime_realtime", 29, 20),
    row("clock_gettime_realtime_coarse", 7, 4_000_100),
    row("clock_gettime_monotonic", 29, 20),
    row("clock_gettime_monotonic_coarse", 7, 10_000_200),
    row("clock_gettime_thread_cputime", 1, 1),
    row("rdtsc", 12, 10),
    row("lfence_rdtsc", 20, 10),
]


def cheapest(rows, purpose):
    return [choice.cheapest for choice in choose(rows) if choice.purpose == purpose]


def test_each_resolution_gets_the_cheapest_clock_that_is_fine_enough():
    assert cheapest(C_ROWS, WALL) == ["time", "clock_gettime_realtime_coarse", *["clock_gettime_realtime"] * 2]
    assert cheapest(C_ROWS, DURATION) == ["clock_gettime_monotonic_coarse"] * 2 + ["lfence_rdtsc"] * 2
    assert choose(C_ROWS)[-1].plain == "clock_gettime_monotonic"


def test_the_counter_is_not_advised_where_the_kernel_does_not_use_it():
    rows = [{**measured, "clocksource": "hpet"} for measured in C_ROWS]
    assert cheapest(rows, DURATION)[-1] == "clock_gettime_monotonic"


def test_the_observed_step_decides():
    on_java_8 = [row("current_time_millis", 30, 1e6), row("instant_now", 35, 1e6)]
    assert cheapest(on_java_8, WALL) == ["current_time_millis", "current_time_millis", None, None]


@pytest.mark.parametrize(("backwards", "coarse"), [(0, "cached_spin"), (1, "gettimeofday")])
def test_a_cache_never_serves_microseconds_nor_anything_once_it_ran_backwards(backwards, coarse):
    rows = [row("gettimeofday", 29, 1e3), row("cached_spin", 1, 60, cache={**CACHE, "backwards_within": backwards})]
    assert cheapest(rows, WALL) == [coarse, coarse, "gettimeofday", None]


def sections(tmp_path, *records):
    """The text of each section of the report, and the page itself."""
    (tmp_path / "hosts").mkdir()
    for number, record in enumerate(records):
        (tmp_path / f"hosts/{number}.json").write_text(json.dumps(record))
    page = render_report(load_fleet(RunFolder(tmp_path)))
    found = re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL)
    return {name: " ".join(html.unescape(re.sub(r"<.*?>", " ", text)).split()) for name, text in found}, page


def test_the_report_shows_the_advice_the_caches_and_the_checks(tmp_path):
    shown, _ = sections(tmp_path, record_with(full_profile_rows()))
    assert (
        "Wall time 1 s, a few ms Cached, by a sleeping thread 0.60 ns 1 ms Was stale by up to 3 ms. "
        "Needs a background thread. System.currentTimeMillis() 30.0 ns 1 µs, finer Instant.now() 42.0 ns"
    ) in shown["which_clock"]
    assert "CLOCK_MONOTONIC_COARSE through the foreign function API 7.00 ns" in shown["which_clock"]
    assert "1,000 were finer than a millisecond and 998 finer than a microsecond" in shown["which_clock"]
    assert "Java cached_sleep 1: 0.60 2: 0.80 2.00% 550 µs 3 ms 55.0% 0 0 5,000,000" in shown["cached_clocks"]
    assert "current_time_millis 1 30.0 (+10%) 33.0 (+3%) 31.0 28.0" in shown["harnesses"]
    assert "gettimeofday 1 29.0 (+3%) 30.0" in shown["harnesses"]


def test_hosts_share_a_table_only_when_the_advice_is_the_same(tmp_path):
    plain = [row("nano_time", 30, 20)]
    with_jni = [*plain, row("jni_monotonic_coarse", 12, 4e6)]
    shown, _ = sections(tmp_path, record_with(plain, "a"), record_with(plain, "b"), record_with(with_jni, "c"))
    assert re.findall(r"Java for (.*?) For", shown["which_clock"]) == ["a , b", "c"]
    assert "weak" not in shown["which_clock"]
    assert not {"cached_clocks", "harnesses"} & set(shown)


def test_weak_figures_are_marked(tmp_path):
    shown, _ = sections(tmp_path, record_with([{**measured, "weak": ["busy"]} for measured in full_profile_rows()]))
    assert all("weak figures" in shown[name] for name in ("which_clock", "cached_clocks", "harnesses"))


def test_a_jvms_name_stays_text(tmp_path):
    rows = [{**measured, "variant": {"jvm": "<i>odd</i>"}} for measured in full_profile_rows()[2:5]]
    shown, page = sections(
        tmp_path, record_with([*rows, row("cached_sleep", 1, cache=CACHE, variant=rows[0]["variant"])])
    )
    assert all("<i>odd</i>" in shown[name] for name in ("which_clock", "cached_clocks", "harnesses"))
    assert "<i>odd" not in page
