"""Red Hat's grubby replaces each line of /etc/default/grub that begins with GRUB_CMDLINE_LINUX."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.loaders.grub import settings

from tests.support import boot_roots as roots
from tests.support.boot_roots import build, revert, snapshot, tune

SETTINGS = "etc/default/grub"
red_hat = pytest.mark.parametrize("files", [roots.RHEL_8, roots.RHEL_9, roots.AMAZON_2023])


def add_argument_as_grubby_does(folder):
    lines = (folder / SETTINGS).read_text().split("\n")
    new = ['GRUB_CMDLINE_LINUX="audit=1 nosmt"' if line.startswith("GRUB_CMDLINE_LINUX") else line for line in lines]
    (folder / SETTINGS).write_text("\n".join(new))


def tune_as_release_0_1(root, monkeypatch, backups=True):
    with monkeypatch.context() as patch:
        patch.setattr(settings, "indent", lambda draft: None)
        tune(root, force=True, backups=backups)
    assert "\nGRUB_CMDLINE_LINUX_DEFAULT=" in root.read(SETTINGS)


@red_hat
def test_our_line_outlives_grubby_and_reverts_to_what_grubby_alone_would_leave(tmp_path, files):
    root, untuned = build(tmp_path / "a", files), build(tmp_path / "b", files)
    tune(root)
    for folder in tmp_path.iterdir():
        add_argument_as_grubby_does(folder)
    assert roots.settings_by_sh(root.path)[0] == ["audit=1", "nosmt", "clocksource=tsc"]
    assert not tune(root).changed
    revert(root)
    assert snapshot(root.path) == snapshot(untuned.path)


@red_hat
@pytest.mark.parametrize("backups", [True, False])
@pytest.mark.parametrize("tuned_again", [False, True])
def test_a_line_without_the_indent_gets_one_and_reverts_exactly(tmp_path, monkeypatch, files, backups, tuned_again):
    root = build(tmp_path, {**files, **roots.SEALED})
    original = snapshot(tmp_path, skip=())
    tune_as_release_0_1(root, monkeypatch, backups)
    if tuned_again:
        plan = tune(root, backups=backups)
        assert (plan.paths, plan.changes_boot, plan.notes) == ([f"/{SETTINGS}"], False, [])
        assert "\n GRUB_CMDLINE_LINUX_DEFAULT=" in root.read(SETTINGS)
    revert(root)
    assert snapshot(tmp_path, skip=()) == original


def test_tune_brings_back_a_line_that_grubby_has_overwritten(tmp_path, monkeypatch):
    root = build(tmp_path, roots.RHEL_9)
    tune_as_release_0_1(root, monkeypatch)
    add_argument_as_grubby_does(tmp_path)
    assert tune(root).paths == [f"/{SETTINGS}"]
    assert roots.settings_by_sh(tmp_path)[0] == ["audit=1", "nosmt", "clocksource=tsc"]
