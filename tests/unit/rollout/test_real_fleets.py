"""Stories of fleets that are not all up, healthy or permanent, on the model's hosts."""

import json
import shutil
from unittest.mock import patch

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import dispatch
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.answers import ProcessDied
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.mark import Mark
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.lease import Lease
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.ledger import Ledger, Who

from tests.support.model_fleet import Fault, ModelFleet, model_fleet
from tests.support.playbooks import ROOT

HPET = {"clocksource_name": "hpet"}
REBOOT = {**HPET, "clocksource_reboot": True, "clocksource_failure_domain": "rack"}
RELEASED = json.loads((ROOT / "tests/data/release-d1a9c77/open_hosts.json").read_text())


@pytest.fixture
def fleet(tmp_path):
    with model_fleet(tmp_path / "staging") as fleet:
        yield fleet


def add(fleet, names, **variables):
    return [fleet.add(name, rack=name[0], **variables) for name in names.split()]


def on_hpet(fleet):
    return [name for name, host in fleet.hosts.items() if host.source == "hpet"]


def outcomes(ending):
    return {name: record["outcome"] for name, record in ending.records.items()}


def rebooted(fleet):
    return [host.name for _turn, step, host, _held in fleet.log if step == "reboot"]


def test_an_absent_host_is_left_out_and_fails_the_run_unless_it_is_allowed(fleet):
    add(fleet, "a1 a2 b1", **HPET)[0].cut_off = True
    ending = fleet.run("tune")
    assert (on_hpet(fleet), ending.failed, outcomes(ending)["a1"]) == (["a2", "b1"], ("a1",), "unreachable")
    assert fleet.run("tune", timer_results_max_unreachable_percent=34).passed


def test_an_outage_changes_nothing_but_does_not_stop_a_revert(fleet):
    hosts = add(fleet, "a1 a2 a3 a4", **HPET)
    fleet.run("tune", limit=["a3"])
    hosts[0].cut_off = hosts[1].cut_off = True
    ending = fleet.run("tune")
    assert (on_hpet(fleet), ending.failed) == (["a3"], ("a1", "a2"))
    assert "looks like an outage" in ending.stop.cause
    fleet.run("revert")
    assert on_hpet(fleet) == []
    assert fleet.run("tune", timer_results_max_unreachable_percent=50).passed
    assert on_hpet(fleet) == ["a3", "a4"]


@pytest.mark.parametrize("trouble", ["cut_off", "ill"])
def test_only_its_own_rack_is_rebooted_beside_a_host_that_is_absent_or_sick(fleet, trouble):
    setattr(add(fleet, "a1 a2 b1", **REBOOT)[0], trouble, True)
    ending = fleet.run("tune")
    assert (rebooted(fleet), outcomes(ending)["b1"], ending.failed) == (["a2"], "waiting", ("a1",))
    fleet.run("tune", timer_results_max_unreachable_percent=50)
    assert rebooted(fleet) == (["b1"] if trouble == "cut_off" else [])


@pytest.mark.parametrize("trouble", ["cut_off", "ill"])
def test_a_canary_that_drops_out_before_it_is_touched_is_replaced(fleet, trouble):
    first, *_ = add(fleet, "a1 a2 a3 a4", **HPET)
    with patch.object(
        ModelFleet, "turn_begins", lambda self, turn: (self.turns.append(turn), setattr(first, trouble, 1))
    ):
        ending = fleet.run("tune")
    assert [(turn.role, turn.hosts) for turn in ending.turns] == [
        ("canary", ["a1"]),
        ("canary", ["a2"]),
        ("batch", ["a3", "a4"]),
    ]
    assert (ending.failed, ending.records["a1"]["touched"]) == (("a1",), False)


def test_a_sick_host_that_needs_no_change_is_only_listed(fleet):
    fleet.add("sick", clocksource_name="tsc", clocksource_persist="none").ill = True
    fleet.add("well", **HPET)
    ending = fleet.run("tune")
    assert (ending.passed, on_hpet(fleet), ending.records["sick"]["sick"]) == (True, ["well"], True)


def test_a_canary_whose_source_the_kernel_has_dropped_since_stops_the_next_run(fleet):
    canary, _ = add(fleet, "a1 a2", **HPET)
    fleet.run("tune", clocksource_max_hosts=1)
    canary.offer("tsc kvm-clock")
    canary.source = "tsc"
    assert (fleet.run("tune").failed, on_hpet(fleet)) == (("a1",), [])


def test_each_host_gets_its_own_state_and_name_or_else_the_advised_source(fleet):
    add(fleet, "a1", **HPET)
    fleet.run("tune")
    fleet.hosts["a1"].variables["clocksource_state"] = "absent"
    fleet.add("pinned", clocksource_name="kvm-clock")
    fleet.add("unnamed").source = "hpet"
    fleet.hosts["unnamed"].write("proc/cpuinfo", "processor\t: 0\nflags\t\t: tsc constant_tsc nonstop_tsc\n")
    assert fleet.run("tune").passed
    assert [host.source for host in fleet.hosts.values()] == ["tsc", "kvm-clock", "tsc"]


def test_a_revert_passes_absent_refused_sick_and_open_hosts(fleet):
    absent, refused, sick, stuck, well = add(fleet, "a1 b1 c1 d1 e1", **HPET, clocksource_hold_seconds=60)
    fleet.run("tune")
    absent.cut_off = sick.ill = stuck.stuck = True
    refused.write("var/lib/fleetclock/boot.json", "damaged")
    (fleet.ledger_folder / "damaged.json").write_text("")
    ending = fleet.run("revert", clocksource_batch_max=1, clocksource_max_hosts=1, clocksource_window_minutes=0.001)
    assert (on_hpet(fleet), ending.failed) == (["a1", "b1", "d1"], ("a1", "b1", "c1", "d1"))
    assert (well.files(), {turn.role for turn in ending.turns}) == (well.found, {"batch"})


def test_a_revert_that_may_not_reboot_gives_the_source_back_and_reboots_later(fleet):
    absent, other = add(fleet, "a1 b1", **REBOOT)
    fleet.run("tune")
    absent.cut_off = True
    ending = fleet.run("revert")
    assert (other.source, rebooted(fleet), ending.records["b1"]["remaining"]) == ("tsc", [], True)
    absent.mend()
    assert fleet.run("revert").passed
    assert (sorted(rebooted(fleet)), other.files()) == (["a1", "b1"], other.found)


def test_a_process_that_dies_stops_even_a_revert(fleet):
    add(fleet, "a1 b1", **HPET)
    fleet.run("tune")

    def kill(_system):
        raise ProcessDied("qemu has died.")

    with patch.dict(dispatch.STEPS, revert=kill):
        ending = fleet.run("revert", clocksource_batch_max=1)
    assert (ending.failed, outcomes(ending)["b1"]) == (("a1",), "waiting")


def test_the_next_window_repeats_no_canary_or_hold_until_the_kind_is_reverted(fleet):
    add(fleet, "a1 a2 a3 a4 a5", **HPET, clocksource_hold_seconds=600)
    first = fleet.run("tune", clocksource_max_hosts=2)
    assert (first.passed, [turn.role for turn in first.turns]) == (True, ["canary", "hold", "batch"])
    remaining = [name for name, record in first.records.items() if record["remaining"]]
    assert remaining == ["a3", "a4", "a5"]

    fleet.add("other", instance_type="c6", **HPET)
    second = fleet.run("tune", limit=["a3", "a4", "other"])
    assert [(turn.role, turn.hosts) for turn in second.turns] == [("canary", ["other"]), ("batch", ["a3", "a4"])]

    fleet.run("revert", limit=["a1"])
    assert [turn.role for turn in fleet.run("tune").turns] == ["canary", "hold", "batch"]


def test_a_hold_that_a_window_cut_short_counts_the_time_between_the_runs(fleet):
    add(fleet, "a1 a2", **HPET, clocksource_hold_seconds=3600)
    first = fleet.run("tune", clocksource_window_minutes=10)
    assert (first.passed, on_hpet(fleet)) == (True, ["a1"])
    assert all(record["remaining"] for record in first.records.values())
    path = fleet.hosts["a1"].root / "var/lib/fleetclock/rollout.json"
    stored = json.loads(path.read_text())
    stored["mark"]["held_since"] -= 3500
    path.write_text(json.dumps(stored))
    assert fleet.run("tune", clocksource_window_minutes=10).passed
    assert (on_hpet(fleet), 0 < fleet.held_for <= 100) == (["a1", "a2"], True)


def test_a_hold_binds_the_later_batches_of_a_serial_play(fleet):
    add(fleet, "a1 a2 a3", **HPET, clocksource_hold_seconds=60)
    assert [turn.role for turn in fleet.run("tune", serial=1).turns] == ["canary", "hold", "batch", "batch"]


def test_a_failure_stops_the_later_batches_of_a_serial_play(fleet):
    add(fleet, "a1", flaw="allergic", **HPET)
    add(fleet, "a2", **HPET)
    assert (fleet.run("tune", serial=1).failed, on_hpet(fleet)) == (("a1",), [])


def test_an_open_host_in_a_later_serial_batch_does_not_block_the_earlier_ones_for_ever(fleet):
    _, late = add(fleet, "a1 b1", **REBOOT)
    fleet.run("tune", limit=["b1"], faults={"b1": [Fault("kill before", "check_boot")]})
    first = fleet.run("tune", serial=1)
    assert (first.passed, late.drained, outcomes(first)) == (True, False, {"a1": "waiting", "b1": "changed"})
    assert (fleet.run("tune", serial=1).passed, on_hpet(fleet)) == (True, ["a1", "b1"])


def test_an_open_host_blocks_only_reboots_and_can_be_written_off_once_it_has_left(fleet):
    add(fleet, "a1", flaw="hangs at boot", **REBOOT)
    add(fleet, "b1 c1", **REBOOT)
    fleet.run("tune")
    del fleet.hosts["a1"]
    assert fleet.run("tune", limit=["c1"], clocksource_reboot=False).passed
    blocked = fleet.run("tune")
    assert (rebooted(fleet), len(blocked.failed), blocked.abandoned) == ([], 1, ("a1",))
    assert fleet.run("tune", clocksource_write_off=["a1"]).passed


def test_a_drain_command_needs_an_undrain_command_and_says_when_it_is_not_used(fleet):
    (host,) = add(fleet, "a1", **REBOOT)
    assert "would stay drained" in fleet.run("tune", clocksource_undrain_command="").records["a1"]["note"]
    assert (host.drained, host.source) == (False, "tsc")
    fleet.run("tune", clocksource_reboot=False)
    assert any("runs only before a reboot" in text for text in fleet.warnings)


def test_a_fleet_with_the_same_names_addresses_and_path_does_not_touch_anothers_entry(fleet, tmp_path):
    add(fleet, "a1", flaw="hangs at boot", **REBOOT)
    add(fleet, "b1", **REBOOT)
    fleet.run("tune")
    production = ModelFleet(tmp_path / "production", ledger=fleet.ledger_folder)
    add(production, "a1 b1", **REBOOT)
    assert production.run("tune").passed
    assert not any("An earlier" in text for text in production.warnings)
    assert (fleet.run("tune").passed, rebooted(fleet)) == (False, [])


def test_an_open_machine_is_known_under_a_new_name_and_address(fleet):
    (host,) = add(fleet, "a1", **REBOOT)
    fleet.run("tune", faults={"a1": [Fault("kill before", "check_boot")]})
    host.name, host.address = "renamed", "elsewhere:22"
    fleet.hosts = {"renamed": host}
    assert (fleet.run("tune").passed, host.drained, fleet.ledger.entries()) == (True, False, [])


@pytest.mark.parametrize("settings", ["alike", "different"])
def test_two_names_for_one_machine_reboot_it_once_or_are_refused(fleet, settings):
    host, twin = add(fleet, "a1 a2", **REBOOT)
    twin.root = host.root
    twin.variables["clocksource_soak_seconds"] = 10 if settings == "alike" else 20
    ending = fleet.run("tune")
    if settings == "alike":
        assert (ending.passed, rebooted(fleet), ending.records["a2"]["note"]) == (
            True,
            ["a1"],
            "It is the same machine as a1.",
        )
    else:
        assert (ending.failed, host.source) == (("a1", "a2"), "tsc")


@pytest.mark.parametrize("own_id", ["etc/machine-id", "sys/class/dmi/id/product_uuid"])
def test_a_clone_inherits_neither_a_mark_nor_a_source_to_go_back_to(fleet, own_id):
    original = fleet.add("original", clocksource_name="kvm-clock", clocksource_hold_seconds=60)
    fleet.add("next", clocksource_name="kvm-clock")
    original.source = "hpet"
    fleet.run("tune", faults={"original": [Fault("kill before", "hold")]})
    clone = fleet.add("clone")
    shutil.rmtree(clone.root)
    shutil.copytree(original.root, clone.root, symlinks=True)
    clone.write(own_id, "another")
    clone.boot()
    assert fleet.run("revert", limit=["clone"]).passed
    assert (clone.source, clone.mark) == ("tsc", None)
    assert not any("An earlier" in text for text in fleet.warnings)


@pytest.mark.parametrize("goal", ["tune", "qualify"])
def test_a_host_is_not_drained_if_another_run_has_drained_one_since_its_turn_began(fleet, goal):
    host = fleet.add("a1", **HPET, clocksource_reboot=True)
    Lease(fleet.ledger_folder, "other").take()
    other_run = Ledger(fleet.ledger_folder, "other", fleet.known())
    drained = Mark("drained", "tune", "hpet", "cmdline", False, False, drained=True)
    host.pulse = lambda *_, usual=host.pulse: other_run.write(Who("b1", "b1:22", None), drained) or usual(*_)
    ending = fleet.run(goal, clocksource_compare="all")
    assert "Another run is changing b1" in ending.records["a1"]["note"]
    assert (ending.passed, host.drained, host.source, host.files()) == (False, False, "tsc", host.found)
    assert [entry.who.name for entry in fleet.ledger.entries()] == ["b1"]


@pytest.mark.parametrize("goal", ["tune", "revert"])
@pytest.mark.parametrize("state", RELEASED)
def test_what_the_last_release_left_open_is_seen_to(fleet, state, goal):
    host, stored = fleet.add("db1", **HPET, clocksource_reboot=True), RELEASED[state]
    for name, text in stored["host"].items():
        host.write(name, text)
    fleet.ledger_folder.mkdir()
    for name, text in stored["ledger"].items():
        (fleet.ledger_folder / name).write_text(text)
    host.drained = stored["drained"]
    assert fleet.run(goal).passed
    assert any("An earlier tune left db1" in text for text in fleet.warnings)
    assert (host.drained, host.mark, fleet.ledger.entries()) == (False, None, [])
    assert host.source == ("hpet" if goal == "tune" else "tsc")
