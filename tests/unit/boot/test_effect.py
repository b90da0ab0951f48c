"""What a plan says that it does to the next boot."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, trial

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, build, build_running, revert, tune


def effect(plan):
    return plan.changes_cmdline, plan.changes_boot


@pytest.mark.parametrize("files", roots.EDITABLE.values(), ids=roots.EDITABLE)
@pytest.mark.parametrize("method", editor.METHODS)
def test_tune_and_revert_change_the_boot_once(tmp_path, files, method):
    root = build(tmp_path, files)
    for step in (lambda root: tune(root, method=method), revert):
        assert effect(step(root)) == (method == "cmdline", True)
        assert effect(step(root)) == (False, False)


def test_removing_a_kept_template_changes_no_boot(tmp_path):
    booted = f"BOOT_IMAGE=/vmlinuz-6.9 {DISK} audit=1"
    root = build_running(tmp_path, roots.AMAZON_2023, booted)
    tune(root)
    build(tmp_path, {"proc/cmdline": f"{booted} clocksource=tsc\n"})
    assert effect(revert(root)) == (True, True)
    build(tmp_path, {"proc/cmdline": f"{booted}\n"})
    plan = revert(root)
    assert (plan.paths, effect(plan)) == (["/etc/kernel/cmdline"], (False, False))


@pytest.mark.parametrize("files", [roots.debian(), roots.RHEL_9, roots.SYSTEMD_BOOTED])
def test_removing_a_trial_changes_the_boot_only_until_it_is_spent(tmp_path, files):
    root = build_running(tmp_path, {**files, **roots.SEALED})
    editor.apply(root, trial.plan_arm(root, "tsc", force=True))
    assert effect(editor.plan_revert(root)) == (False, True)
    roots.spend_one_shot(tmp_path)
    plan = editor.plan_revert(root)
    assert (plan.changed, effect(plan), editor.revert_obstacle(root, plan)) == (True, (False, False), None)


@pytest.mark.parametrize(("sealed", "method"), [(True, "cmdline"), (True, "unit"), (False, "cmdline")])
def test_only_a_revert_of_a_measured_command_line_has_an_obstacle(tmp_path, sealed, method):
    root = build_running(tmp_path, {**roots.debian(), **(roots.SEALED if sealed else {})})
    tune(root, method=method, force=True)
    obstacle = editor.revert_obstacle(root, editor.plan_revert(root))
    if sealed and method == "cmdline":
        assert obstacle.startswith("/etc/crypttab shows")
        assert "Revert without clocksource_reboot" in obstacle
    else:
        assert obstacle is None
