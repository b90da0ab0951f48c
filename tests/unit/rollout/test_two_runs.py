import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.mark import Mark
from ansible_collections.fleetclock.timers.plugins.plugin_utils.rollout.ledger import Ledger, Owner

from tests.support.model_fleet import model_fleet


@pytest.mark.parametrize("goal", ["tune", "qualify"])
def test_a_host_is_not_drained_if_another_run_has_drained_one_since_its_turn_began(tmp_path, goal):
    other_run = Ledger(str(tmp_path / "ledger"), ["inventory"], Owner.of(1), lambda name: f"{name}:22")
    with model_fleet(tmp_path) as fleet:
        host = fleet.add("a1", clocksource_name="hpet", clocksource_reboot=True)
        host.pulse = lambda *_, usual=host.pulse: (
            other_run.write("b1", Mark("drained", "tune", "hpet", "cmdline", False, False, drained=True)) or usual(*_)
        )
        ending = fleet.run(goal, clocksource_compare="all")
    assert "Another run (process 1) is changing b1" in ending.records["a1"]["note"]
    assert (ending.passed, host.drained, host.source, host.files()) == (False, False, "tsc", host.found)
    assert [entry.host for entry in fleet.ledger.entries()] == ["b1"]
