"""A host may be unreachable, not reached before the run ended, or remaining. Each has its own word."""

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.terminal import summary
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.changes import CHANGED, EVERY_OUTCOME
from tests.support.synthetic import Host, fleet, write_run


def texts_of(folder):
    terminal = " ".join(summary(write_outputs(folder)).split())
    return terminal, (folder.path / "report.html").read_text(), (folder.path.parent / "index.html").read_text()


def test_a_host_that_ansible_cannot_connect_to_is_unreachable(tmp_path):
    folder = RunFolder(write_run(tmp_path, [*fleet(2), Host("gone", status="unreachable")], kind="audit"))
    terminal, page, index = texts_of(folder)
    assert "gone: The host is unreachable: connection timed out." in terminal
    assert "<b>1</b> unreachable<" in page
    for text in (terminal, page, index):
        assert "not reached" not in text.lower() and "be reached" not in text


def test_a_host_that_the_run_never_came_to_is_not_reached(tmp_path):
    folder = RunFolder(write_run(tmp_path, [*fleet(2), Host("late", status="failed")], kind="audit"))
    record = folder.read_host("late")
    record["host"]["pending"] = True
    folder.write_host(record)
    assert "<b>1</b> not reached<" in texts_of(folder)[1]


@pytest.mark.parametrize("kind", ["compare", "qualify"])
def test_a_host_whose_turn_never_came_remains(kind, tmp_path):
    folder = RunFolder(write_run(tmp_path, [*fleet(1), Host("next", status="failed")], kind=kind))
    folder.write_host({**folder.read_host("next"), "change": {**CHANGED, **EVERY_OUTCOME["waiting"]}})
    terminal, page, index = texts_of(folder)
    assert all("1 of 2 hosts remains." in text for text in (terminal, page, index))
    assert "failed" not in terminal and "No clock problem" not in terminal
    assert terminal.endswith("Next: Run this again for the host in todo/remaining.txt.")
    assert "<b>1</b> remaining<" in page and 'class="verdict remaining"' in page
    assert {path.name: path.read_text() for path in folder.path.glob("todo/*")} == {"remaining.txt": "next\n"}
