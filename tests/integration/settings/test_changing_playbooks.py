"""The playbooks that change hosts refuse bad settings before they touch one."""

import pytest

from tests.support.fake_hosts import FakeFleet, said


@pytest.fixture
def fleet(tmp_path):
    return FakeFleet(tmp_path)


@pytest.mark.parametrize("playbook", ["tune", "revert", "compare", "qualify", "bake"])
def test_one_check_names_every_slip_and_bad_value(fleet, playbook):
    hosts = [fleet.add("web1"), fleet.add("db1", clocksource_healthcommand="false", clocksource_batch_max="one")]
    found = [host.files() for host in hosts]
    finished = fleet.run(playbook, clocksource_name="kvm-clock")
    assert finished.returncode != 0
    assert "Write clocksource_health_command" in said(finished)
    assert "clocksource_batch_max is 'one' for db1" in said(finished)
    # Ansible's own check prints the role's whole specification for each host.
    assert "argument_spec" not in finished.stdout
    assert [(host.source, host.files()) for host in hosts] == [("tsc", files) for files in found]


def test_revert_does_not_mind_what_state_each_host_asks_for(fleet):
    for state in ("present", "absent"):
        fleet.add(state, clocksource_state=state)
    finished = fleet.run("revert")
    assert finished.returncode == 0, finished.stdout
