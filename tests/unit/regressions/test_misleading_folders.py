"""Results folders in which a gate could pass what it has not judged, and the summaries that spare it their files."""

import json
import os
import shutil
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.publishing import publish
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions import samples
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.history import archive, summaries
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.summary import failure, terminal_text
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder, find_run
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.synthetic import CALLS, FIRST_RUN, Host, changed, fleet, write_history, write_run

HOSTS = fleet(3, types=1)
ONE_SLOW = [*HOSTS[:2], replace(HOSTS[2], slowdown=2)]
NO_JAVA = [call for call in CALLS if call.language == "c"]


def verdicts(folder, **options):
    return check(str(folder), **options).verdicts


def accused(found):
    return [entry["host"] for entry in found["regressions"]]


def test_a_run_from_the_future_is_named_and_the_real_newest_is_judged(tmp_path):
    newest = write_history(tmp_path, [HOSTS] * 4 + [ONE_SLOW])[-1]
    ahead = write_run(tmp_path, HOSTS, day=(datetime.now(timezone.utc) + timedelta(days=365) - FIRST_RUN).days)
    found = verdicts(tmp_path)
    assert (found["run"]["id"], accused(found), found["earlier_runs"]) == (newest.name, ["host0002"], 4)
    assert f"Run {ahead.name} is dated" in terminal_text(found)
    assert find_run(str(tmp_path), None).path == newest
    assert check(str(tmp_path), ahead.name).verdicts["earlier_runs"] == 5


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize(
    ("day", "copy", "words"),
    [
        (0, "host0000.json", "belongs to the run"),
        (0, "a.json", "belongs to the run"),
        (4, "a (copy).json", "second file"),
    ],
)
def test_a_stray_file_is_named_and_the_rest_are_judged(tmp_path, day, copy, words, renamed):
    runs = write_history(tmp_path, [HOSTS] * 4 + [ONE_SLOW])
    shutil.copy(runs[day] / "hosts/host0000.json", runs[-1] / "hosts" / copy)
    newest = runs[-1].rename(tmp_path / "renamed") if renamed else runs[-1]
    found = verdicts(tmp_path)
    assert (found["run"]["id"], accused(found)) == (newest.name, ["host0002"])
    (problem,) = found["unreadable"]
    assert copy in problem and words in problem
    assert found["hosts"] == (2 if copy == "host0000.json" else 3)


@pytest.mark.parametrize("options", [{"baseline_image": "base-2026.03"}, {}])
def test_an_image_on_which_every_jvm_crashed_does_not_pass(tmp_path, options):
    write_history(tmp_path, [HOSTS] * 3 + [fleet(3, types=1, prefix="new", image="next", calls=NO_JAVA)])
    found = verdicts(tmp_path, strict=True, **options)
    assert found["verdict"] == "inconclusive" and "no host has figures for java" in failure(found)


@pytest.mark.parametrize(
    ("skipped", "verdict"), [([], "pass"), ([{"what": "java", "reason": "SIGSEGV"}], "inconclusive")]
)
def test_a_host_that_loses_its_jvm_is_in_doubt_unless_java_was_not_asked_for(tmp_path, skipped, verdict):
    path = write_history(tmp_path, [HOSTS] * 3 + [changed(HOSTS, calls=NO_JAVA)])[-1] / "hosts/host0000.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "skipped": skipped}))
    assert verdicts(tmp_path)["verdict"] == verdict


@pytest.mark.parametrize("at_first", [[], [Host("late", status="unreachable")]], ids=["slice", "resume"])
def test_a_host_that_comes_after_the_verdict_is_not_judged_yet(tmp_path, at_first):
    run = RunFolder(write_history(tmp_path, [HOSTS] * 3 + [HOSTS + at_first])[-1])
    check(str(tmp_path)).write()
    write_run(tmp_path, [Host("late", instance_type="other", slowdown=3)], day=3)

    printed = summary(write_outputs(run))
    assert (
        "1 host is not judged yet" in printed and "No regressions" not in printed and "No clock problem" not in printed
    )
    lines = []
    publish([run], lines.extend)
    points = {line.split(b",")[1]: line for line in lines if line.startswith(b"timer_host")}
    assert b'run_verdict="not-judged"' in points[b"host=late"] and b"regressions=" not in points[b"host=late"]
    assert b'run_verdict="inconclusive"' in points[b"host=host0000"]

    check(str(tmp_path)).write()
    assert "not judged" not in summary(write_outputs(run))


def test_60_runs_of_10000_hosts_fit_into_the_history(tmp_path, monkeypatch):
    """At a thousandth of the size."""
    monkeypatch.setattr(archive, "MAX_HISTORY_FILES", archive.MAX_HISTORY_FILES // 1000)
    write_history(tmp_path, [fleet(1, calls=CALLS[:1]) + fleet(9, prefix="spared", calls=[])] * 65)
    assert verdicts(tmp_path)["earlier_runs"] == 60


@pytest.fixture
def summarised(tmp_path):
    hosts = [*HOSTS, Host("busy", weak=("busy",)), Host("gone", status="unreachable"), Host("é", calls=NO_JAVA)]
    runs = write_history(tmp_path / "results", [hosts] * 5 + [changed(hosts, slowdown=1.5)])
    return runs, verdicts(runs[0].parent, keep=True)


def test_summaries_give_the_same_verdicts_without_the_files_even_in_a_copy(summarised, tmp_path, monkeypatch):
    runs, from_files = summarised
    shutil.copytree(runs[0].parent, tmp_path / "copy", copy_function=shutil.copyfile)
    parsed, sample_of = set(), samples.sample_of
    monkeypatch.setattr(samples, "sample_of", lambda record: parsed.add(record["run"]["id"]) or sample_of(record))
    assert verdicts(runs[0].parent) == verdicts(tmp_path / "copy") == from_files
    assert "busy" in from_files["causes"][0]["hosts"] and parsed == {runs[-1].name}


def test_a_summary_follows_its_run(summarised):
    runs, _ = summarised
    for day in range(5):
        write_run(runs[0].parent, changed(HOSTS, slowdown=1.5), day=day)
    assert "host0000" not in accused(verdicts(runs[0].parent))


def test_a_damaged_summary_is_made_again(summarised):
    runs, from_files = summarised
    path = runs[0] / summaries.NAME
    whole = path.read_bytes()

    @settings(max_examples=25, deadline=None, derandomize=True)
    @given(st.integers(0, len(whole) - 1), st.booleans())
    def survives(place, cut):
        path.write_bytes(whole[:place] + (b"" if cut else bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]))
        run = summaries.read_run(RunFolder(runs[0]), keep=False)
        assert [one.costs.tobytes() for one in run.samples] == expected

    expected = [one.costs.tobytes() for one in summaries.read_run(RunFolder(runs[0]), keep=False).samples]
    survives()
    path.write_bytes(os.urandom(100))
    assert verdicts(runs[0].parent, keep=True) == from_files and path.stat().st_size == len(whole)


@pytest.mark.parametrize("run_id", [None, "latest"])
@pytest.mark.parametrize("duplicate", [os.symlink, shutil.copytree], ids=["link", "copy"])
def test_a_run_is_not_judged_against_its_own_double(tmp_path, duplicate, run_id):
    (only,) = write_history(tmp_path, [[Host("db1")]])
    for name in ("0-backup", "latest"):
        duplicate(only, tmp_path / name)
    verdicts = check(str(tmp_path), run_id).verdicts
    assert (verdicts["run"]["id"], verdicts["earlier_runs"]) == (run_id or only.name, 0)
    assert verdicts["verdict"] == "inconclusive"
    with pytest.raises(FleetclockError, match="cannot be its own baseline"):
        check(str(tmp_path), run_id, baseline_run="0-backup")


def test_a_link_names_a_baseline_and_adds_no_history(tmp_path):
    first, *_later = write_history(tmp_path, [HOSTS, HOSTS, changed(HOSTS, slowdown=2)])
    (tmp_path / "golden").symlink_to(first)
    verdicts = check(str(tmp_path), baseline_run="golden").verdicts
    assert (verdicts["earlier_runs"], verdicts["regressions"][0]["kind"]) == (2, "baseline")


def test_audits_are_not_counted_as_earlier_runs(tmp_path):
    write_history(tmp_path, [HOSTS] * 3)
    write_run(tmp_path, HOSTS, day=1, kind="audit", id="audit")
    assert check(str(tmp_path)).verdicts["earlier_runs"] == 2


@pytest.mark.parametrize(("allowed", "verdict"), [(0, "inconclusive"), (50, "pass")])
def test_a_host_that_may_be_absent_lets_the_gate_pass_and_is_named(tmp_path, allowed, verdict):
    write_history(tmp_path, [HOSTS] * 4 + [[*HOSTS, Host("gone", status="unreachable")]])
    outcome = check(str(tmp_path), strict=True, may_be_absent=lambda names, percent: names * (percent <= allowed))
    assert (outcome.verdicts["verdict"], bool(failure(outcome.verdicts))) == (verdict, not allowed)
    assert ("Not judged: 1 unreachable host." in terminal_text(outcome.verdicts)) == bool(allowed)
    assert ('<skipped message="gone is unreachable' in outcome.junit()) == bool(allowed)
