"""index.html, and what a report says of the run before."""

import re
import shutil

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs import run_folder
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import changed, fleet, write_history, write_run

HOSTS = fleet(4, types=2)
NEW_KERNEL = changed(HOSTS, kernel="6.8.0")
NEW_IMAGE = changed(NEW_KERNEL, image="<i>next")
ON_XEN = changed(NEW_IMAGE, clocksource="xen", by_syscall=True)


@pytest.fixture
def runs(tmp_path):
    return write_history(tmp_path, [HOSTS, NEW_KERNEL, NEW_IMAGE, ON_XEN])


def index_after(run):
    write_outputs(RunFolder(run))
    return (run.parent / "index.html").read_text()


def test_it_has_every_run_and_marks_what_changed(runs):
    page = index_after(runs[-1])
    assert re.findall(r"<tr><td>(?:<a [^>]*>)?([\w-]+)", page) == [run.name for run in reversed(runs)]
    assert set(re.findall(r'href="([^#"]+)"', page)) == {"data:,", f"{runs[-1].name}/report.html"}
    for change in ("kernel 6.1.0 → 6.8.0", "image base-2026.03 → &lt;i&gt;next", "clocksource tsc → xen"):
        assert page.count(change) == 2, "once for each instance type"
    assert "<i>next" not in page


def test_one_more_run_reads_no_host_file_of_the_others(runs, monkeypatch):
    index_after(runs[-1])
    read, real = [], run_folder.read_host_file
    monkeypatch.setattr(run_folder, "read_host_file", lambda path: read.append(path) or real(path))
    newest = write_run(runs[0].parent, HOSTS, day=9)
    assert "5 runs" in index_after(newest)
    assert {path.parents[1] for path in read} == {newest}


def test_it_follows_runs_that_are_resumed_damaged_or_deleted(runs):
    index_after(runs[-1])
    shutil.rmtree(runs[0])
    (runs[1] / ".digest.json").write_text('{"stamp": 1')
    RunFolder(runs[2]).write_host(
        {**RunFolder(runs[2]).read_host("host0000"), "host": {"name": "x", "status": "failed"}}
    )
    page = index_after(runs[-1])
    assert runs[0].name not in page
    assert "has not been checked for regressions." in page and "1 of 5 hosts needs attention." in page


def test_a_report_says_what_changed_since_the_last_run_of_its_kind_on_its_hosts(runs):
    root = runs[0].parent
    write_run(root, HOSTS, day=4, kind="audit")
    write_run(root, fleet(2, prefix="other"), day=5)
    since = write_outputs(RunFolder(write_run(root, NEW_IMAGE, day=6))).since
    assert since.run == runs[-1].name
    assert since.sentences[:2] == ["4 hosts no longer need attention.", "Clocksource: xen → tsc on 4 hosts."]
    assert re.match(r"Cost: m5.2xlarge on <i>next \d{3} ns → [23]\d\.\d ns", since.sentences[2])
    assert write_outputs(RunFolder(runs[0])).since is None
