import csv
import io
import json
import math

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.opening import run_section, start_run
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.csv_files import ResultsCsv
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.host_file import new_host_file, read_host_file
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder, file_stem, find_run
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import synthetic

RECORD = synthetic.host_file(synthetic.fleet(1)[0], synthetic.run_record(0))
NAMES = st.text(min_size=1, max_size=300)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text('a,"\r\n=ÿ]\\', max_size=4)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@given(NAMES, NAMES)
def test_file_names_are_plain_and_distinct(one, other):
    stem = file_stem(one)
    assert "/" not in stem
    assert not stem.startswith(".")
    assert len(stem.encode()) <= 250
    assert (stem == file_stem(other)) == (one == other)


def render_csv(records):
    results = ResultsCsv()
    for record in records:
        results.add(record)
    return "".join(results)


@given(st.text(min_size=1, max_size=30).filter(lambda name: "\0" not in name))
def test_a_name_stays_one_inert_cell(name):
    header, row = csv.reader(io.StringIO(render_csv([new_host_file(RECORD["run"], name)]), newline=""))
    cell = row[header.index("host")]
    assert cell in (name, f"'{name}")
    assert cell[0] not in "=+-@\t\r"


@given(st.lists(st.dictionaries(st.sampled_from("abc"), SCALARS), min_size=1, max_size=3))
def test_figures_of_any_kind_come_back_under_their_columns(spans):
    records = [{**RECORD, "measurements": [{**RECORD["measurements"][0], "span": span}]} for span in spans]
    header, *rows = csv.reader(io.StringIO(render_csv(records), newline=""))
    for span, row in zip(spans, rows, strict=True):
        cells = dict(zip(header, row, strict=True))
        for name in "abc":
            value, cell = span.get(name), cells.get(f"span_{name}", "")
            if isinstance(value, float):
                assert float(cell) == value if math.isfinite(value) else cell == ""
            else:
                assert cell in (("",) if value is None else (str(value), f"'{value}"))


def test_a_new_figure_and_variant_reach_the_csv_unnamed():
    row = {**RECORD["measurements"][0], "tail": {"p999_ns": 81.5}, "variant": {"jvm": "zulu"}}
    (written,) = csv.DictReader(io.StringIO(render_csv([{**RECORD, "measurements": [row]}])))
    assert (written["tail_p999_ns"], written["jvm"]) == ("81.5", "zulu")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "h.json").write_bytes(b"\xef\xbb\xbf" + json.dumps(RECORD, indent=1).replace("\n", "\r\n").encode())
    assert read_host_file(tmp_path / "h.json") == RECORD


def test_a_newer_schema_is_refused(tmp_path):
    (tmp_path / "h.json").write_text(json.dumps({"schema": 2}))
    with pytest.raises(FleetclockError, match=r"schema 2.*Upgrade"):
        read_host_file(tmp_path / "h.json")


@settings(max_examples=25)
@given(data=st.data())
def test_any_damage_is_named_or_harmless(tmp_path_factory, data):
    record = json.loads(json.dumps({**RECORD, "measurements": RECORD["measurements"][:2]}))
    row = record["measurements"][0]
    section = data.draw(st.sampled_from([record, record["run"], record["host"], row, row["ns_per_call"]]))
    section[data.draw(st.sampled_from(sorted(section)))] = data.draw(JSON)
    folder = RunFolder(tmp_path_factory.mktemp("run"))
    (folder.path / "hosts").mkdir()
    (folder.path / "hosts/h.json").write_text(json.dumps(record))
    fleet = write_outputs(folder)
    assert len(fleet.hosts) + sum("h.json" in message for message in fleet.unreadable) == 1


def test_the_newest_run_is_found_by_time_not_name(tmp_path):
    for day, name in ((0, "z"), (1, "a")):
        synthetic.write_run(tmp_path, synthetic.fleet(1), day=day, id=name)
    assert find_run(str(tmp_path), "").id == "a"
    with pytest.raises(FleetclockError, match="The newest are: z, a"):
        find_run(str(tmp_path), "b")


def open_run(folder, run_id="", labels=None):
    run = run_section(run_id=run_id, kind="benchmark", profile="smoke", labels=labels or {})
    return start_run(str(folder), run, [], None).folder


def test_runs_started_together_get_folders_of_their_own(tmp_path):
    assert len({open_run(tmp_path).id for _ in range(3)}) == 3


@pytest.mark.parametrize("run_id", ["../x", "a/b", "..", ".hidden", "a\nb", " ", "x" * 300])
def test_a_run_id_cannot_leave_the_folder(tmp_path, run_id):
    with pytest.raises(FleetclockError, match="timer_results_run_id"):
        open_run(tmp_path, run_id)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("labels", [{"a": ["b"]}, {"a": "x" * 2000}, dict.fromkeys(range(65), "x")])
def test_labels_past_the_limits_are_refused(tmp_path, labels):
    with pytest.raises(FleetclockError, match="timer_results_labels"):
        open_run(tmp_path, labels=labels)
