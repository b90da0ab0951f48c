"""What release 0.1.0 let into its host files goes no further."""

import json

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import host_lines
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.host_file import new_host_file, read_host_file

QUOTED = "/boot/a.conf: an added argument would not take effect in 'ro rootpw={}'."


def stored(tmp_path, message, line="ro"):
    record = new_host_file({"id": "old", "started": "2026-03-01T10:00:00Z"}, "db1", status="failed", error=message)
    record["host"]["cmdline"] = line
    record["audit"] = {"next_boot": {"problem": message}}
    record["change"] = {"note": message}
    record["findings"] = [{"id": "audit-incomplete", "severity": "info", "message": "Unread.", "evidence": message}]
    path = tmp_path / "db1.json"
    path.write_text(json.dumps(record))
    return path


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (QUOTED.format("zq1"), QUOTED.format("***")),
        (QUOTED.format("zq1") + " Close any open quote.", QUOTED.format("***") + " Close any open quote."),
        ("Not the running kernel's root=http://boot/zq1. Force it.", "Not the running kernel's root=***. Force it."),
        ("It failed: exit status 1 (+ a=zq1\n+ false). Rolled back.", "It failed: exit status 1 (***). Rolled back."),
        ("It failed: exit status 1 (ok\n+ false zq1).", "It failed: exit status 1 (***)."),
        ("It failed: exit status 127 (sh: 1: zq1: not found).", "It failed: exit status 127 (not found)."),
        ("It failed: exit status 1 (lag is 9 s). Set a=b (or c).",) * 2,
    ],
)
def test_an_old_file_is_masked_as_it_is_read_and_stays_as_it_was(tmp_path, message, shown):
    path = stored(tmp_path, message, "ro systemd.setenv=API_KEY=zq1 tsc=reliable")
    before = path.read_bytes()
    record = read_host_file(path)
    assert record["host"]["cmdline"] == "ro systemd.setenv=*** tsc=reliable"
    assert record["host"]["error"] == record["change"]["note"] == record["findings"][0]["evidence"] == shown
    assert "zq1" not in json.dumps(record) + "".join(host_lines(record))
    assert path.read_bytes() == before
