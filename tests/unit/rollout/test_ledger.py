import json
import os
import threading
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.mark import Mark
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout import lease
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.lease import Lease
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.ledger import Fleet, Ledger, Who
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.machine import Kind
from hypothesis import given
from hypothesis import strategies as st

DRAINED = Mark("drained", "tune", "tsc", "cmdline", checks_health=True, undrains=True, drained=True)
DB1 = Who("db1", "10.0.1.5:", "machine 1")
FLEET = Fleet(["db1", "db2"], {"db1": "machine 1", "db2": "machine 2"}, ["/runner/inventory"])


def stories(folder, fleet=FLEET, ended=()):
    return [one.story for one in Ledger(folder, "this run", fleet, ended).open_hosts(lambda entry: False)]


@given(name=st.text(min_size=1))
def test_any_name_is_kept_as_text_inside_the_folder(tmp_path_factory, name):
    ledger = Ledger(tmp_path_factory.mktemp("ledger"), "run", FLEET)
    ledger.write(DB1._replace(name=name), DRAINED)
    (entry,) = ledger.entries()
    assert (entry.who.name, entry.mark, entry.path.parent) == (name, DRAINED, ledger.folder)


@pytest.mark.parametrize(
    ("later", "is_same"),
    [
        (Fleet(["db2"], {"db2": "machine 2"}, ["/another/path"]), True),
        (Fleet(["renamed"], {"renamed": "machine 2"}), True),
        # Under a limit, it has reached none of the machines that the entry knows.
        (Fleet(["db2", "db3"], {"db3": "machine 3"}), True),
        (FLEET._replace(machines={"db1": "machine 8", "db2": "machine 9"}), False),
        (Fleet(["web1"], {"web1": "machine 7"}, FLEET.inventory), False),
    ],
)
def test_a_fleet_is_known_by_its_machines_and_hosts_and_not_by_its_path(tmp_path, later, is_same):
    Ledger(tmp_path, "earlier", FLEET).write(DB1, DRAINED)
    assert stories(tmp_path, later) == ["An earlier tune left db1 drained."] * is_same


def test_an_entry_stays_small_in_a_large_fleet_that_is_still_known_after_half_is_replaced(tmp_path):
    def fleet(numbers):
        return Fleet([f"{n * 7919 % 20011:05}" for n in numbers], {f"h{n}": f"{n * 7919 % 20011:05}" for n in numbers})

    Ledger(tmp_path, "earlier", fleet(range(10_000))).write(DB1, DRAINED)
    assert next(tmp_path.iterdir()).stat().st_size < 8192
    assert stories(tmp_path, fleet(range(5_000, 15_000)))


def test_every_operator_can_read_an_entry_and_it_quotes_no_command(tmp_path):
    earlier = os.umask(0o077)
    try:
        Ledger(tmp_path, "run", FLEET).write(DB1, DRAINED._replace(error="hunter2"))
        Lease(tmp_path, "run").take()
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o644}
    assert not any("hunter2" in path.read_text() for path in tmp_path.iterdir())


def test_a_run_is_alive_while_its_lease_grows_whatever_its_process_id(tmp_path, monkeypatch):
    other = Lease(tmp_path, "other")
    other.take()
    Ledger(tmp_path, "other", FLEET).write(DB1, DRAINED)
    assert stories(tmp_path) == ["Another run is changing db1. Wait for it to end."]

    over = threading.Event()

    def renew():
        while not over.wait(0.05):
            other.renew()

    renewing = threading.Thread(target=renew)
    renewing.start()
    assert lease.silent_runs(tmp_path, ["other", "one without a lease"]) == []
    over.set()
    renewing.join()

    monkeypatch.setattr(lease, "SILENCE_SECONDS", 0.2)
    assert lease.silent_runs(tmp_path, ["other"]) == ["other"]
    assert stories(tmp_path, ended=["other"]) == ["An earlier tune left db1 drained."]


def test_a_run_whose_lease_was_taken_away_drains_no_host(tmp_path):
    own = Lease(tmp_path, "run")
    own.take()
    Ledger(tmp_path, "run", FLEET).require_no_other_drain()
    own.release()
    own.renew()
    with pytest.raises(FleetclockError, match="lost its lease"):
        Ledger(tmp_path, "run", FLEET).require_no_other_drain()


def test_a_proof_is_for_one_fleet_and_lapses(tmp_path, monkeypatch):
    kind = Kind("m5", "Debian 12", "GRUB", "tsc")
    Ledger(tmp_path, "earlier", FLEET).prove(kind, 600)
    assert Ledger(tmp_path, "run", FLEET).proofs() == {kind: 600}
    assert Ledger(tmp_path, "run", FLEET._replace(machines={"db1": "another"})).proofs() == {}
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert (Ledger(tmp_path, "run", FLEET).proofs(), list(tmp_path.iterdir())) == ({}, [])


@pytest.mark.parametrize(
    ("content", "words"), [("", "Check that your hosts are in service"), (json.dumps({"format": 3}), "newer release")]
)
def test_an_entry_that_cannot_be_read_counts_as_an_open_host(tmp_path, content, words):
    (tmp_path / "entry.json").write_text(content)
    assert words in stories(tmp_path)[0]


def test_a_ledger_that_cannot_be_written_names_its_variable(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(FleetclockError, match="clocksource_ledger_dir"):
        Ledger(tmp_path / "file/ledger", "run", FLEET).write(DB1, DRAINED)
