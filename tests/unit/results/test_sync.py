"""Which side wins when a folder and a bucket differ."""

import hashlib
import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bucket import sync
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bucket.store import Stored
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.host_file import new_host_file
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.synthetic import run_record

RUN = run_record(0, id="run")
STATES = {
    "pending": {"status": "failed", "pending": True},
    "failed": {"status": "failed"},
    "ok": {"status": "ok"},
}


class MemoryStore(dict):
    url = "s3://memory/"
    put = dict.__setitem__
    put_if_absent = dict.setdefault

    def folders(self):
        return sorted({name.split("/")[0] for name in self})

    def objects(self, folder):
        inside = {name.removeprefix(f"{folder}/"): body for name, body in self.items() if name.startswith(f"{folder}/")}
        return {name: Stored(hashlib.md5(body).hexdigest(), len(body)) for name, body in inside.items()}


def record(state, side):
    made = new_host_file(RUN, "db")
    made["host"].update(STATES[state], side=side)
    return made


@pytest.mark.parametrize(
    ("ours", "theirs", "after_pull", "after_push"),
    [
        ("ok", "pending", "ours", "ours"),
        ("ok", "failed", "ours", "ours"),
        ("ok", "ok", "ours", "theirs"),
        ("failed", "ok", "theirs", "theirs"),
        ("failed", "failed", "ours", "ours"),
        ("pending", "failed", "theirs", "theirs"),
    ],
)
def test_results_are_never_replaced_by_lesser_ones(tmp_path, ours, theirs, after_pull, after_push):
    folder = RunFolder(tmp_path / "run")
    folder.write_host(record(ours, "ours"))
    stored = {"run/hosts/db.json": json.dumps(record(theirs, "theirs")).encode()}
    pushed = MemoryStore(stored)
    sync.push(pushed, folder)
    sync.pull(MemoryStore(stored), folder)
    assert folder.read_host("db")["host"]["side"] == after_pull
    assert json.loads(pushed["run/hosts/db.json"])["host"]["side"] == after_push


def test_another_run_of_the_same_name_is_not_mixed_in(tmp_path):
    store, folder = MemoryStore(), RunFolder(tmp_path / "run")
    sync.claim(store, run_record(1, id="run"), "other")
    folder.write_host(record("ok", "ours"))
    with pytest.raises(FleetclockError, match="another run named run"):
        sync.push(store, folder)
    assert list(store) == ["run/run.json"]


def test_an_objects_name_cannot_leave_the_folder(tmp_path):
    store = MemoryStore({"run/../out": b"x", "run//abs": b"x", "run/hosts/": b"", "../x": b"", "run/report.html": b"x"})
    sync.pull(store, RunFolder(tmp_path / "run"))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["report.html"]
    assert sync.runs_in(store) == ["run"]
