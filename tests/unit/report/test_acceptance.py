import csv
from datetime import datetime, timedelta, timezone

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.acceptance import (
    accepted_in,
    checked_content,
    keep_copy,
)
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import changed, fleet, write_run

TODAY = datetime.now(timezone.utc).date()
ENTRY = "- finding: syscall-fallback\n  reason: Retired in March\n  "


@pytest.fixture
def judged(tmp_path):
    def judge(text):
        hosts = fleet(3, by_syscall=True)
        folder = RunFolder(write_run(tmp_path, [*hosts[:2], *changed(hosts[2:], image="old")]))
        (tmp_path / "accepted.yml").write_bytes(text.encode())
        keep_copy(folder, checked_content(str(tmp_path / "accepted.yml")))
        return write_outputs(folder)

    return judge


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        (ENTRY + "host: host0000", ["host0000"]),
        (ENTRY + "instance_type: c6i.*", ["host0001"]),
        (ENTRY + "image: old", ["host0002"]),
        (ENTRY + "image: old\n  host: host0000", []),
        (ENTRY + f"host: host0000\n  until: {TODAY + timedelta(days=1)}", ["host0000"]),
        (ENTRY + f"host: host0000\n  until: {TODAY - timedelta(days=1)}", []),
        (ENTRY.replace("syscall-fallback", "tsc-unstable") + "host: host0000", []),
        ("- host: host0000\n  reason: This accepts its regressions only", []),
        ("\ufeff\r\n- Finding: 'Syscall-Fallback'\r\n  host: host0000 \r\n\r\n  reason: Yes\r\n", ["host0000"]),
    ],
)
def test_an_entry_takes_its_hosts_off_the_lists(judged, text, accepted):
    run = judged(text)
    assert sorted(host.name for host in run.hosts if not host.todo) == accepted
    with (run.folder.path / "findings.csv").open(newline="") as stream:
        assert [row["host"] for row in csv.DictReader(stream) if row["accepted"]] == accepted


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_copy_that_an_earlier_release_stored_still_opens(tmp_path, encoding):
    folder = RunFolder(write_run(tmp_path, fleet(1, by_syscall=True)))
    keep_copy(folder, "- ID: syscall-fallback\r\n  host:\u00a0host0000\r\n  reason: Trop âgé\r\n".encode(encoding))
    [entry] = accepted_in(folder)
    assert (entry.finding, entry.conditions, entry.reason) == ("syscall-fallback", {"host": "host0000"}, "Trop âgé")


def test_the_report_gives_the_reason_or_the_day_that_it_ended(judged):
    run = judged(f"{ENTRY}host: host0000\n{ENTRY}host: host0001\n  until: 2020-01-31")
    page = (run.folder.path / "report.html").read_text()
    assert "Accepted: Retired in March" in page and "That was accepted only until 2020-01-31." in page


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ENTRY.replace("fallback", "falback") + "host: a", "Did you mean syscall-fallback?"),
        (ENTRY + "host: a\n  until: 03/04/2027", "Write the day as in 2027-03-31"),
        (ENTRY, "would match the whole fleet"),
        (ENTRY + "host: a\n  kind: history", "kind is for regressions"),
    ],
)
def test_a_doubtful_entry_is_refused(judged, text, words):
    with pytest.raises(FleetclockError) as refusal:
        judged(text)
    assert words in str(refusal.value)
