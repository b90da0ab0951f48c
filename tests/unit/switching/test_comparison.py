import re

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.page import render_report
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.sections import comparison
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support import synthetic

EXACT = synthetic.Noise(per_measurement=0)
OTHERS = {
    "tsc": {"by_syscall": False},
    "kvm-clock": {"slowdown": 1.05},
    "hpet": {"slowdown": 3, "serialised": True, "weak": ("steal",)},
}


@pytest.fixture
def compared(tmp_path):
    def load(*sources_of_each_host, costs=(1, 1, 1)):
        """Hosts that run on xen, through system calls."""
        folder, run = RunFolder(tmp_path), synthetic.run_record(0, kind="compare")
        (tmp_path / "hosts").mkdir()
        for number, (sources, cost) in enumerate(zip(sources_of_each_host, costs)):
            host = synthetic.Host(f"<b>{number}", relative_cost=cost, clocksource="xen", by_syscall=True)
            record = synthetic.host_file(host, run, noise=EXACT)
            for name in sources:
                (switched,) = synthetic.changed([host], clocksource=name, **OTHERS.get(name, {}))
                record["measurements"] += synthetic.host_file(switched, run, noise=EXACT)["measurements"]
            folder.write_host(record)
        return load_fleet(folder)

    return load


def test_the_terminal_lists_sources_cheapest_first_with_path_and_speed_up(compared):
    rows = [" ".join(line.split()) for line in comparison.terminal_lines(compared(OTHERS))[2:]]
    assert rows == [
        "<b>0 tsc 30.0 ns vdso 33.0 ns 267 17x faster",
        "<b>0 xen 510 ns syscall 513 ns 15.7 in use",
        "<b>0 kvm-clock 536 ns syscall 539 ns 14.9 about the same",
        "<b>0 hpet 1,530 ns syscall 1,539 ns 0.65 3.0x slower (weak: steal)",
    ]


def test_a_speed_up_compares_each_host_with_itself(compared):
    fleet = compared(["tsc"], [], [], costs=(1, 5, 5))
    tsc, xen = comparison.sources(fleet.groups[0].hosts)
    assert (tsc.speed_up, tsc.hosts, xen.hosts) == (pytest.approx(17), 1, 3)


def test_the_report_draws_a_curve_for_each_source_and_keeps_names_as_text(compared):
    page = render_report(compared(["tsc", "<i>odd"]))
    section = page.partition('<section id="comparison">')[2].partition("</section>")[0]
    assert section.count("<figure>") == 2
    assert all(f"{name}: gettimeofday" in section for name in ("tsc", "xen", "&lt;i&gt;odd"))
    assert "<i>odd" not in page


def test_a_plain_benchmark_has_no_comparison(compared):
    fleet = compared([], [])
    assert (comparison.section(fleet), comparison.terminal_lines(fleet)) == (None, [])


def cut_short(fleet, *skipped):
    """As a comparison ends when Java times out on hpet."""
    record = fleet.hosts[0].record
    record["host"].update(status="failed", error="On hpet, Java gave no answer.")
    record["measurements"] = [
        row for row in record["measurements"] if (row["clocksource"], row["language"]) != ("hpet", "java")
    ]
    record["skipped"] = [{"what": f"clock{number}", "reason": "Not here."} for number in range(6)]
    record["skipped"] += [{"what": name, "reason": f"<i>{name} was not finished."} for name in skipped]
    fleet.folder.write_host(record)
    return load_fleet(fleet.folder)


@pytest.mark.parametrize(
    ("measured", "on_hpet"),
    [(["hpet"], "1,530 ns syscall – 0.65 3.0x slower (weak: steal), then failed"), ([], "– – – – failed")],
)
def test_a_failure_is_put_on_its_source_and_no_source_vanishes(compared, measured, on_hpet):
    fleet = cut_short(compared(measured), "hpet", "acpi_pm")
    lines = [" ".join(line.split()) for line in summary(fleet).splitlines()]
    assert [line.removeprefix("<b>0 ") for line in lines if line.startswith("<b>0 ")] == [
        "xen 510 ns syscall failed on hpet",
        "xen 510 ns syscall 513 ns 15.7 in use",
        f"hpet {on_hpet}",
        "acpi_pm – – – – skipped",
    ]
    assert "Skipped acpi_pm: <i>acpi_pm was not finished." in lines
    assert "... and 3 more skips in the report" in lines
    assert any(line.startswith("<b>0: On hpet, Java gave no answer.") for line in lines)
    section = render_report(fleet).partition('<section id="comparison">')[2].partition("</section>")[0]
    rows = [re.sub(r"(<[^>]*>|\s)+", " ", row).strip() for row in section.split("<tr>")]
    assert "hpet failed &lt;b&gt;0 On hpet, Java gave no answer." in rows
    assert any(row.startswith("acpi_pm skipped &lt;b&gt;0 &lt;i&gt;acpi_pm was not finished.") for row in rows)


def test_an_error_that_names_no_source_blames_none(compared):
    fleet = compared(["tsc"])
    fleet.hosts[0].facts.update(status="failed", error="On reflection, no.")
    fleet.folder.write_host(fleet.hosts[0].record)
    assert load_fleet(fleet.folder).hosts[0].verdict == "failed"
