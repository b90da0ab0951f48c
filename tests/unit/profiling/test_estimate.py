from dataclasses import replace

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.history.archive import Archive
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report import terminal
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.sections.profile import MAX_FRAMES, flame_tree
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import profile_options
from ansible_collections.fleetclock.timers.plugins.plugin_utils.workloads import history
from ansible_collections.fleetclock.timers.plugins.plugin_utils.workloads.estimate import estimate, measured_gain

from tests.support.profiles import ON_HPET, compared, profiled, write_records
from tests.support.synthetic import write_run

ON_TSC = replace(ON_HPET, clocksource="tsc", by_syscall=False)


def test_the_estimate_scales_the_clocks_share_by_the_two_costs():
    found = estimate(profiled(0.32, cores=10), compared(hpet=640, tsc=32))

    assert (found["clocksource"], found["calls_per_second"], found["cores_regained"]) == ("tsc", 5e6, 3.04)
    assert found["clock_cpu_share"] == pytest.approx(0.16 / 6.96, abs=1e-5)


def test_a_gain_just_as_estimated_is_measured_as_such_whatever_the_load():
    assert measured_gain(profiled(0.32, cores=10), profiled(0.16 / 6.96, cores=3)) == 3.04


def test_what_no_source_changes_is_not_regained():
    on_kvm = replace(ON_TSC, clocksource="kvm-clock")
    record = profiled(0.5, on_kvm, cores=1, parts={"cpu_time": 0.1, "syscall": 0.2, "vdso": 0.2})
    assert estimate(record, compared(on_kvm, **{"kvm-clock": 40, "tsc": 20}))["cores_regained"] == 0.1


def test_a_host_on_its_cheapest_source_regains_nothing():
    found = estimate(profiled(0.3, ON_TSC), compared(hpet=640, tsc=32, **{"kvm-clock": 31}))
    assert (found["clocksource"], found["cores_regained"], found["clock_cpu_share"]) == ("tsc", 0, 0.3)


def test_there_is_no_estimate_without_the_source_in_use_or_from_other_hardware(tmp_path):
    assert estimate(profiled(0.3), compared(tsc=32, **{"kvm-clock": 40})) is None
    resized = write_records(tmp_path, compared(replace(ON_HPET, instance_type="t3.nano"), hpet=640, tsc=32))
    assert history.newest_estimate(profiled(0.3), [RunFolder(resized)]) is None


def test_before_is_the_newest_profile_of_the_same_target_on_another_source(tmp_path):
    for record in (
        profiled(0.4, day=1),
        profiled(0.3, day=2),
        profiled(0.9, day=3, target="x"),
        profiled(0.1, ON_TSC, day=4),
    ):
        write_records(tmp_path, record)
    runs = history.earlier_runs(str(tmp_path))["profile"]

    _folder, before = history.find_before(profiled(0.02, ON_TSC, day=5), runs, named=False)
    assert before["profile"]["clock_cpu_share"] == 0.3


def test_a_later_comparison_ranks_the_fleet_by_cores_to_regain(tmp_path):
    small, large = (replace(ON_HPET, name=name) for name in ("small", "large"))
    folder = write_records(tmp_path, profiled(0.9, small, cores=1), profiled(0.2, large, cores=40))
    write_records(tmp_path, *(compared(host, day=2, hpet=600, tsc=30) for host in (small, large)))

    lines = terminal.summary(write_outputs(RunFolder(folder))).splitlines()
    rows = [line.split() for line in lines if "unit db.service" in line and line.startswith(("small", "large"))]
    assert [(row[0], row[-1]) for row in rows] == [("large", "7.60"), ("small", "0.85")]


def test_a_profile_with_only_a_share_and_no_stacks_is_reported(tmp_path):
    folder = write_records(tmp_path, {**profiled(0), "profile": {"clock_cpu_share": 0.32}})

    assert "32.0%" in terminal.summary(write_outputs(RunFolder(folder)))
    assert "32.0%" in (folder / "report.html").read_text()


def test_a_flame_graph_keeps_its_widest_frames_and_its_total():
    tree = flame_tree("".join(f"db;f{number} {number}\r\n" for number in range(1, 3001)))

    [process] = tree["children"]
    assert tree["value"] == process["value"] == 3000 * 3001 // 2
    assert min(child["value"] for child in process["children"]) == 3002 - MAX_FRAMES


def test_the_regression_check_passes_over_a_newer_profile(tmp_path):
    benchmark = write_run(tmp_path, [ON_HPET])
    write_records(tmp_path, profiled(0.3))
    assert Archive(str(tmp_path), None).folder.path == benchmark


@pytest.mark.parametrize(
    "variables",
    [{"pid": 1, "unit": "db"}, {"pid": "java"}, {"pid": -1}, {"unit": "db*"}, {"hertz": 0}, {"stacks": "lbr"}],
)
def test_a_mistaken_variable_is_named(variables):
    with pytest.raises(FleetclockError, match=f"timer_profile_{next(iter(variables))}"):
        profile_options("db", {f"timer_profile_{name}": value for name, value in variables.items()}.get)
