"""`clocksource_name: auto` and the default comparison, up to the plan that preflight makes."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.audit import gather
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor
from ansible_collections.fleetclock.timers.plugins.module_utils.images import plan_bake
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import preflight, revert
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.system import System

from tests.support.machines import audited, build_machine

SYSTEMD = {"run/systemd/system/.keep": ""}


@pytest.fixture(autouse=True)
def fast_path(monkeypatch):
    monkeypatch.setattr(gather, "time_path", lambda *_clock: None)


def tune(root, name="auto"):
    return preflight.for_tune(System(root), name=name, persist="cmdline", reboot=False, force=False)


def test_it_switches_to_the_advised_source_and_says_why(tmp_path):
    build_machine(tmp_path, "nitro", "kvm-clock tsc")
    outlook = tune(tmp_path)
    assert (outlook["name"], outlook["changed"]) == ("tsc", True)
    assert "auto: Switch to tsc. AWS recommends" in outlook["notes"][0]
    assert "replace this one will not have this change" in outlook["notes"][1]


@pytest.mark.parametrize(
    ("host", "note"),
    [
        ({"machine": "metal", "offered": "tsc hpet"}, ""),
        ({"machine": "metal", "offered": "hpet acpi_pm"}, "auto: Investigate."),
        ({"machine": "xen", "offered": "xen tsc"}, "auto: Investigate."),
        ({"machine": "nitro", "offered": "arch_sys_counter", "cpu": "arm", "cmdline": "clocksource=tsc"}, ""),
        (
            {
                "machine": "none",
                "offered": "tsc kvm-clock",
                "current": "kvm-clock",
                "cmdline": "clocksource=kvm-clock",
                "next": None,
            },
            "",
        ),
    ],
)
def test_it_leaves_alone_what_is_right_or_in_doubt(host, note, tmp_path):
    build_machine(tmp_path, **host)
    outlook = tune(tmp_path)
    assert (outlook["changed"], outlook["diff"]) == (False, [])
    assert [text[: len(note)] for text in outlook["notes"]] == ([note] if note else [])


def test_it_persists_a_right_source_that_a_reboot_would_lose(tmp_path):
    build_machine(tmp_path, "ec2-xen", "xen tsc", current="tsc", cpu="constant")
    assert any("clocksource=tsc" in change["after"] for change in tune(tmp_path)["diff"])


def test_it_replaces_a_name_that_tune_was_given_before(tmp_path):
    root = build_machine(tmp_path, "metal", "tsc hpet", current="hpet", cmdline="clocksource=hpet", next="quiet")
    editor.apply(root, editor.plan_persist(root, "hpet", "cmdline"))
    assert tune(tmp_path)["name"] == "tsc"


def test_a_risky_source_is_compared_only_when_asked_for_and_tuned_with_a_warning(tmp_path):
    build_machine(tmp_path, "kvm", "kvm-clock tsc hpet", cpu="constant")
    default = preflight.for_compare(System(tmp_path), compare=[], force=False)
    assert default["sources"] == [] and "live migration" in default["left_out"]["tsc"]
    assert preflight.for_compare(System(tmp_path), compare=["all"], force=False)["sources"] == ["tsc", "hpet"]
    assert "tsc is advised against here" in tune(tmp_path, "tsc")["notes"][0]


@pytest.fixture
def baked(tmp_path):
    """A Xen instance that its image's rule has switched to tsc."""
    root = build_machine(tmp_path, "ec2-xen", "xen tsc hpet", current="tsc", cpu="constant", files=SYSTEMD)
    editor.apply(root, plan_bake(root, name="auto", method="cmdline", force=False, tool_version="1"), backups=False)
    return root


def test_audit_and_auto_accept_the_baked_rule(baked, tmp_path):
    found = {one["id"]: one for one in audited(tmp_path)["findings"]}
    assert found["baked-image"]["message"].endswith("at each boot.")
    assert not {"next-boot-differs", "other-setter"} & set(found)
    assert not tune(tmp_path)["changed"]


def test_tune_overrides_the_baked_rule(baked, tmp_path):
    assert "will not have this change" in tune(tmp_path, "xen")["notes"][-1]
    editor.apply(baked, editor.plan_persist(baked, "xen", "cmdline"))
    assert not list(tmp_path.rglob("fleetclock-clocksource.service")) and not list(tmp_path.rglob("*.sh"))
    assert any("has overridden" in one["message"] for one in audited(tmp_path)["findings"])


def test_revert_removes_the_baked_rule_and_gives_the_choice_back(baked, tmp_path, monkeypatch):
    system, restored = System(tmp_path), []
    monkeypatch.setattr(system.sysfs, "restore", restored.append)
    revert.revert(system)
    assert restored == [("xen", False)]
    # /run ends with the boot.
    assert list(tmp_path.rglob("*fleetclock*")) == [tmp_path / "run/fleetclock"]
