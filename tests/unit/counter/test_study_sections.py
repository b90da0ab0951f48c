"""The report's sections on spans, tails, neighbours and counters."""

import json
import re
from dataclasses import replace

from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.page import render_report
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.span_rows import add_studies
from tests.support.synthetic import SINGLE_CALLS, Host, Noise, fleet, write_run

NAMES = ("spans", "tails", "neighbours", "counter")


def sections_of(folder, hosts, change=add_studies):
    run = write_run(folder, hosts, noise=Noise(per_measurement=0))
    for path in (run / "hosts").iterdir():
        path.write_text(json.dumps(change(json.loads(path.read_text()))))
    page = render_report(load_fleet(RunFolder(run)))
    return dict(re.findall(rf'<section id="({"|".join(NAMES)})"(.*?)</section>', page, re.DOTALL))


def cells(section, name):
    row = next(line for line in section.splitlines() if line.startswith("<tr>") and f">{name}<" in line)
    return [re.sub("<.*?>", "", "<" + cell) for cell in row.split("<td")[1:]]


def test_each_section_shows_its_figures(tmp_path):
    found = sections_of(tmp_path, [Host("one")])
    assert cells(found["spans"], "span_naive") == ["span_naive", "86.0", "4.30%", "+8%", "40 ns at 1 s"]
    assert cells(found["tails"], "gettimeofday")[1:8] == [
        *("30 ns", "40 ns", "70 ns", "330 ns", "4.03 µs", "9.03 µs", "250 ns")
    ]
    assert found["tails"].count("<svg") == 2
    assert "pinned to CPU 7, not isolated, ticking, HZ 250" in found["tails"]
    assert cells(found["neighbours"], "gettimeofday")[2:6] == ["7", "30.0 ns", "31.0 ns", "1.03"]
    assert cells(found["counter"], "one")[1:7] == ["sound", "yes", "2,500.005", "2,500.000", "tsc", "2.00 ± 0.40"]


def test_a_run_without_them_has_no_such_section(tmp_path):
    assert sections_of(tmp_path, [Host("one")], lambda record: record) == {}


def test_a_large_fleet_stays_small_and_shows_its_faulty_counter(tmp_path):
    calls = [call for call in SINGLE_CALLS if call.benchmark.startswith(("span", "gettime"))]
    hosts = [replace(host, image=f"image-{number % 50}") for number, host in enumerate(fleet(300, calls=calls))]
    found = sections_of(
        tmp_path,
        hosts,
        lambda record: add_studies(record, "faulty" if record["host"]["name"] == "host0299" else "sound"),
    )
    assert sum(map(len, found.values())) < 600_000
    assert re.findall(r">(host\d+)<", found["counter"])[0] == "host0299"
    assert "299 sound" in found["counter"]


def test_figures_from_another_release_break_nothing(tmp_path):
    def odd(record):
        for row in record["measurements"]:
            row.update(span={"load_ns": "x"}, tail={"timeline_ns": 7, "p50_ns": 0}, neighbours={"quiet_ns": 0})
        return {**record, "tails": [], "counter": {"verdict": "faulty", "summary": "<u>", "frequency_hz": "fast"}}

    found = sections_of(tmp_path, [Host("one")], odd)
    assert set(found) == set(NAMES)
    assert "&lt;u&gt;" in found["counter"]
