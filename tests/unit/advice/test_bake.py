import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.advice import boot_rule
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, manifest, query, unit
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.images import plan_bake

from tests.support.boot_roots import EDITABLE, build, debian, snapshot


def bake(root, name, method="cmdline", force=False):
    plan = plan_bake(root, name=name, method=method, force=force, tool_version="1.2.3")
    editor.apply(root, plan, backups=False)
    return plan


def backups(folder):
    files = json.loads((folder / "var/lib/fleetclock/boot.json").read_text())["files"]
    return [path for path, record in files.items() if record["original"]]


@pytest.mark.parametrize("name", ["tsc", "auto"])
@pytest.mark.parametrize("setup", ["debian", "amazon-2023", "rhel-8-efi", "systemd-boot", "windows-line-ends"])
def test_a_bake_is_repeatable_keeps_no_backup_and_reverts_to_the_same_bytes(setup, name, tmp_path):
    root = build(tmp_path, EDITABLE[setup])
    before = snapshot(tmp_path, skip=())
    assert bake(root, name).changed and not bake(root, name).changed
    boot = query.next_boot(root)
    assert (boot.clocksource, boot.unit_clocksource) == ((None, "auto") if name == "auto" else ("tsc", None))
    method = "unit" if name == "auto" else "cmdline"
    assert manifest.read(root) == {"clocksource": name, "method": method, "tool_version": "1.2.3"}
    assert backups(tmp_path) == []
    editor.apply(root, editor.plan_revert(root))
    assert snapshot(tmp_path, skip=()) == before


def test_the_rule_cannot_hold_up_or_fail_a_boot(tmp_path):
    root = build(tmp_path, debian())
    bake(root, "auto")
    lines = root.read(unit.PATH).splitlines()
    assert {"Type=simple", f"ExecStart=-/bin/sh {unit.RULE}"} <= set(lines)
    assert [line for line in lines if line.startswith(("Before", "Require"))] == ["Before=shutdown.target"]
    assert root.read(unit.RULE).endswith(boot_rule.script())


def test_a_second_bake_replaces_the_first(tmp_path):
    for order, folder in ((("tsc", "auto"), "a"), (("auto",), "b"), (("auto", "tsc"), "c"), (("tsc",), "d")):
        root = build(tmp_path / folder, debian())
        assert [note for name in order for note in bake(root, name).notes] == []
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert snapshot(tmp_path / "c") == snapshot(tmp_path / "d")


def test_what_tune_left_on_the_builder_is_removed(tmp_path):
    state = {f"var/lib/fleetclock/{name}.json": '{"boot_id": "of the builder"}' for name in ("running", "rollout")}
    root = build(tmp_path, {**debian(), **state})
    editor.apply(root, editor.plan_persist(root, "tsc", "cmdline"))
    assert backups(tmp_path)
    bake(root, "tsc")
    assert backups(tmp_path) == [] and root.names("/var/lib/fleetclock") == ["boot.json"]


def test_the_builders_own_boot_has_no_say(tmp_path):
    builder = {"proc/cmdline": "ostree=/x clocksource=hpet", "sys/devices/system/clocksource/x": "hpet"}
    for folder, files in (("plain", debian()), ("builder", {**debian(), **builder})):
        bake(build(tmp_path / folder, files), "xen")
    assert snapshot(tmp_path / "builder", skip=("proc", "sys")) == snapshot(tmp_path / "plain", skip=())


def test_rivals_in_the_image_are_named(tmp_path):
    files = {**debian("clocksource=hpet"), "etc/sysfs.conf": "devices/x/current_clocksource = xen"}
    first, second = bake(build(tmp_path, files), "auto").notes
    assert "/etc/sysfs.conf" in first and "asks for hpet" in second


@pytest.mark.parametrize(
    ("name", "words"), [("", "Set clocksource_name"), ("tcs", "not a clocksource that"), ("a b", "not a")]
)
def test_a_bad_name_changes_nothing(name, words, tmp_path):
    root = build(tmp_path, debian())
    before = snapshot(tmp_path, skip=())
    with pytest.raises(FleetclockError, match=words):
        bake(root, name)
    assert snapshot(tmp_path, skip=()) == before


def test_force_accepts_a_name_that_is_not_known(tmp_path):
    root = build(tmp_path, debian())
    bake(root, "timebase", force=True)
    assert query.next_boot(root).clocksource == "timebase"
