import json
import os
import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.mark import Mark
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.ledger import Ledger, Owner
from hypothesis import given
from hypothesis import strategies as st

DRAINED = Mark("drained", "tune", "tsc", "cmdline", checks_health=True, undrains=True, drained=True)
ENDED = Owner(0, "")


def ledger(folder, inventory="production", owner=ENDED, **addresses):
    return Ledger(str(folder), [inventory], owner, addresses.get)


@given(name=st.text(min_size=1))
def test_any_name_is_kept_as_text_inside_the_folder(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("ledger")
    ledger(folder).write(name, DRAINED)
    (entry,) = ledger(folder).entries()
    assert (entry.host, entry.mark, entry.path.parent) == (name, DRAINED, folder)
    ledger(folder).clear(name)
    assert not list(folder.iterdir())


def test_an_open_host_counts_for_its_own_fleet_under_any_inventory(tmp_path):
    ledger(tmp_path, db1="10.0.0.1:").write("db1", DRAINED)
    assert ledger(tmp_path).entry("db1"), "a dynamic inventory drops a host that is down"
    assert ledger(tmp_path, "a copy", db1="10.0.0.1:").entry("db1")
    assert not ledger(tmp_path, "staging", db1="10.9.9.9:").entries()


def test_a_run_that_is_still_going_is_waited_for_and_a_dead_one_is_not(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        ledger(tmp_path, owner=Owner.of(other.pid)).write("db1", DRAINED)
        assert ledger(tmp_path).open_elsewhere([], []) == [
            f"Another run (process {other.pid}) is changing db1. Wait for it to end."
        ]
    (story,) = ledger(tmp_path).open_elsewhere([], [])
    assert story.startswith("An earlier tune left db1 drained")
    assert not ledger(tmp_path).open_elsewhere([], ["db1"])


def test_a_process_that_inherited_the_id_is_not_the_owner():
    assert Owner.of(os.getpid()).alive
    assert not Owner(os.getpid(), "another boot 17").alive


@pytest.mark.parametrize(
    ("content", "words"), [("", "Check that your hosts are in service"), (json.dumps({"format": 2}), "newer release")]
)
def test_an_entry_that_cannot_be_read_stops_the_run(tmp_path, content, words):
    (tmp_path / "entry.json").write_text(content)
    with pytest.raises(FleetclockError, match=words):
        ledger(tmp_path).entries()


def test_a_ledger_that_cannot_be_written_names_its_variable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FleetclockError, match="clocksource_ledger_dir"):
        ledger(tmp_path / "file/ledger").write("db1", DRAINED)
