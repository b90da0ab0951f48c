"""The reader's checks, which are made from the host file's types."""

import copy
import json
import sys

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.records.host_file import HostFile
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import host_lines
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import sample_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.shapes import shaped
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.playbooks import ROOT

RECORDS = {
    path.parents[1].name: json.loads(path.read_text())
    for path in (ROOT / "tests/data").glob("*/results/*/hosts/*.json")
}
RECORDS["benchmark"]["measurements"][2:] = []


def with_value(run, place, value):
    record = section = copy.deepcopy(RECORDS[run])
    for step in place[:-1]:
        section = section[step]
    section[place[-1]] = value
    return record


def places(section, above=()):
    steps = section if isinstance(section, dict) else range(len(section)) if isinstance(section, list) else ()
    return [place for step in steps for place in ((*above, step), *places(section[step], (*above, step)))]


@pytest.mark.parametrize(
    ("place", "value", "complaint"),
    [
        (("measurements", 1, "ns_per_call", "median"), "30", "measurements.1.ns_per_call.median is not a number"),
        (("measurements", 0, "ns_per_call", "median"), float("nan"), "median is not a number"),
        (("measurements", 0, "threads"), True, "measurements.0.threads is not a whole number"),
        (("measurements", 0, "weak"), "busy", "measurements.0.weak is not a list"),
        (("host", "name"), None, "host.name is missing"),
    ],
)
def test_damage_is_named_by_its_place(place, value, complaint):
    with pytest.raises(ValueError, match=complaint):
        shaped(HostFile, with_value("benchmark", place, value))


def test_an_odd_detail_is_left_out_alone_and_an_unknown_field_stays():
    record = with_value("profile", ("profile", "cores"), "two")
    record["profile"]["later"] = [1]
    profile = shaped(HostFile, record)["profile"]
    assert profile.keys() == RECORDS["profile"]["profile"].keys() - {"cores"} | {"later"}


@settings(max_examples=150)
@given(
    st.sampled_from([(run, place) for run in sorted(RECORDS) for place in places(RECORDS[run])]),
    st.sampled_from([None, "x", 1, 1.5, True, [], [None], {}, {"x": None}]),
)
def test_a_file_that_passes_breaks_no_reader(tmp_path_factory, where, value):
    folder = RunFolder(tmp_path_factory.mktemp("run"))
    (folder.path / "hosts").mkdir()
    (folder.path / "hosts/h.json").write_text(json.dumps(with_value(*where, value)))

    fleet = write_outputs(folder)

    assert summary(fleet)
    assert len(fleet.hosts) + len(fleet.unreadable) == 1
    for host in fleet.hosts:
        assert list(host_lines(host.record))
        assert sample_of(host.record).name == host.name


@pytest.mark.parametrize("value", [float("inf"), 2**63, 10**400])
def test_a_number_that_no_reader_could_use_is_damage(value):
    with pytest.raises(ValueError, match="median is not a number"):
        shaped(HostFile, with_value("benchmark", ("measurements", 0, "ns_per_call", "median"), value))


def test_a_null_is_dropped_only_where_the_type_forbids_it_and_odd_text_stays():
    record = with_value("benchmark", ("measurements", 0, "weak"), None)
    record["measurements"][0].update(path=None, benchmark="\udcff")
    row = shaped(HostFile, record)["measurements"][0]
    assert "weak" not in row
    assert (row["path"], row["benchmark"]) == (None, "\udcff")


def test_without_the_validator_a_run_is_not_taken_for_damaged(monkeypatch):
    monkeypatch.setitem(sys.modules, "msgspec", None)
    folder = RunFolder(ROOT / "tests/data/release-0.1.0/results/audit")
    with pytest.raises(FleetclockError, match="-m pip install msgspec=="):
        list(folder.hosts([]))
