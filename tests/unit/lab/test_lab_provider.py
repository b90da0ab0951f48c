"""The lab as the launch playbook's provider, as far as that needs no guest."""

import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching import cleanup
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.lab import Lab
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.plan import make_plan, read_settings

from lab import baking
from lab.errors import LabError


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("FLEETCLOCK_LAB_DIR", str(tmp_path))
    return Lab()


def test_guests_take_turns_and_an_unknown_kind_stops_no_other(lab, tmp_path):
    given = {"timer_launch_image": str(tmp_path / "disk"), "timer_launch_types": "grub,vax", "timer_launch_count": 2}
    with pytest.raises(FleetclockError, match="disk is not a file"):
        make_plan(read_settings(given.get), lab)
    (tmp_path / "disk").touch()
    plan = make_plan(read_settings(given.get), lab)
    assert [list(turn.values()) for turn in plan.turns(one_at_a_time=lab.takes_turns)] == [[["grub_1"]], [["grub_2"]]]
    [obstacle] = plan.obstacles.values()
    assert "no guest named 'vax'" in obstacle


def test_only_the_folders_of_expired_launches_are_swept(lab, tmp_path):
    for name, expires in (("expired", 1), ("running", 4_000_000_000), ("damaged", None)):
        (tmp_path / "launched" / name).mkdir(parents=True)
        tags = {"launch": name, "run": "run", "expires": expires} if expires else []
        (tmp_path / "launched" / name / "tags.json").write_text(json.dumps(tags))
    assert cleanup.remove(lab, cleanup.expired(lab)) == []
    assert {path.name for path in (tmp_path / "launched").iterdir()} == {"running", "damaged"}


def test_a_bake_does_not_replace_a_folder_with_other_files(tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(LabError, match="holds notes"):
        baking.bake(tmp_path / "image", "auto", tmp_path)
    assert (tmp_path / "notes").exists()
