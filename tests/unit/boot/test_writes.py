"""Writes that are cut off, that fail, and that must keep a file's metadata."""

import errno
import fcntl
import itertools
import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, trial
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import writer
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import build, cut_off, revert, snapshot, tune

STEPS = {
    "tune": (None, tune),
    "rename": (lambda root: tune(root, "xen"), tune),
    "to-unit": (tune, lambda root: tune(root, method="unit")),
    "revert": (tune, revert),
}


@pytest.mark.parametrize("then", [tune, revert])
@pytest.mark.parametrize(
    ("setup", "step"),
    [
        *(("another-source", step) for step in STEPS),
        ("amazon-2023", "tune"),
        ("amazon-2023", "revert"),
        ("rhel-8-efi", "rename"),
        ("systemd-boot", "tune"),
    ],
)
def test_a_run_cut_off_before_any_write_can_be_finished_or_undone(tmp_path, setup, step, then):
    prepare, run = STEPS[step]

    def prepared(name):
        root = build(tmp_path / name, roots.EDITABLE[setup])
        if prepare:
            prepare(root)
        return root

    model = prepared("model")
    old = snapshot(model.path)
    run(model)
    new = snapshot(model.path)
    then(model)
    for number in itertools.count():
        root = prepared(str(number))
        if not cut_off(run, root, number):
            break
        now = snapshot(root.path)
        assert all(now.get(name) in (old.get(name), new.get(name)) for name in {*old, *new})
        then(root)
        assert snapshot(root.path) == snapshot(model.path), number
        assert not then(root).changed
    assert number > 8


def test_a_trial_cut_off_at_any_write_never_names_a_missing_entry_and_is_reverted(tmp_path):
    def arm_and_disarm(root):
        editor.apply(root, trial.plan_arm(root, "tsc"))
        editor.apply(root, editor.plan_revert(root))

    for number in itertools.count():
        root = roots.build_running(tmp_path / str(number), roots.debian())
        original = snapshot(root.path)
        if not cut_off(arm_and_disarm, root, number):
            break
        assert "fleetclock" not in root.read("/boot/grub/grubenv") or "fleetclock" in root.read("/boot/grub/grub.cfg")
        revert(root)
        assert snapshot(root.path) == original
    assert number > 8


@pytest.mark.parametrize(
    ("fault", "cause"),
    [({"f_flag": os.ST_RDONLY}, "read-only"), ({"f_bfree": 0, "f_bavail": 0}, "is full"), ({"f_ffree": 0}, "is full")],
)
def test_a_read_only_or_full_boot_is_found_while_planning(tmp_path, monkeypatch, fault, cause):
    fine = {"f_flag": 0, "f_frsize": 4096, "f_blocks": 99, "f_bfree": 99, "f_bavail": 99, "f_files": 9, "f_ffree": 9}
    monkeypatch.setattr(os, "statvfs", lambda path: SimpleNamespace(**{**fine, **(fault if "/boot/" in path else {})}))
    with pytest.raises(FleetclockError, match=f"/boot/grub/grub.cfg .*{cause}"):
        editor.plan_persist(build(tmp_path, roots.debian()), "tsc", "cmdline")


@pytest.mark.parametrize("tuned_before", [False, True])
def test_a_disk_that_fills_up_after_planning_changes_nothing(tmp_path, monkeypatch, tuned_before):
    def fsync(descriptor):
        if os.readlink(f"/proc/self/fd/{descriptor}").endswith(".grub.cfg.fleetclock-new"):
            raise OSError(errno.ENOSPC, "No space left on device")

    root = build(tmp_path, roots.debian())
    if tuned_before:
        tune(root, "xen")
    original = snapshot(tmp_path, skip=())
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(FleetclockError, match=r"grub\.cfg: No space left on device\. Nothing was changed"):
        tune(root)
    assert snapshot(tmp_path, skip=()) == original


def test_the_boot_disk_is_written_back_before_and_after_the_menu_gets_its_name(tmp_path, monkeypatch):
    disk = {"sys/dev/block/8:1/uevent": "MAJOR=8\nMINOR=1\nDEVNAME=sda1\nDEVTYPE=partition\n", "dev/sda1": ""}
    root = roots.build_running(tmp_path, {**roots.debian(), **disk})
    menu_was_tuned = []

    def fsync(descriptor):
        if os.readlink(f"/proc/self/fd/{descriptor}") == root.outside("/dev/sda1"):
            menu_was_tuned.append("clocksource=" in root.read("/boot/grub/grub.cfg"))

    monkeypatch.setattr(os, "fsync", fsync)
    tune(root)
    assert menu_was_tuned == [False, True]
    (tmp_path / "dev/sda1").unlink()
    assert revert(root).changed


def test_a_file_that_changes_between_plan_and_apply_is_not_overwritten(tmp_path):
    root = build(tmp_path, roots.debian())
    plan = editor.plan_persist(root, "tsc", "cmdline")
    build(tmp_path, roots.debian("nosmt"))
    original = snapshot(tmp_path, skip=())
    with pytest.raises(FleetclockError, match="changed while the edit was being planned"):
        editor.apply(root, plan)
    assert snapshot(tmp_path, skip=()) == original


def test_owner_mode_and_attributes_are_kept_and_the_journal_is_private(tmp_path):
    root = build(tmp_path, roots.debian())
    menu = tmp_path / "boot/grub/grub.cfg"
    owner = (12, 34) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(menu, *owner)
    os.setxattr(menu, "user.label", b"boot_t")
    menu.chmod(0o640)
    tune(root)
    status = menu.stat()
    assert ((status.st_uid, status.st_gid), status.st_mode & 0o7777) == (owner, 0o640)
    assert os.getxattr(menu, "user.label") == b"boot_t"
    assert (tmp_path / "var/lib/fleetclock/boot.json").stat().st_mode & 0o777 == 0o600


def test_a_file_system_without_owners_modes_or_attributes_is_written(tmp_path, monkeypatch):
    def refusing(code):
        def call(*arguments, **options):
            raise OSError(code, os.strerror(code))

        return call

    root = build(tmp_path, roots.SYSTEMD_BOOT)
    # On FAT an old file has the same mode as a new one.
    for path in tmp_path.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
    for name, code in {"chown": errno.EPERM, "chmod": errno.EPERM, "listxattr": errno.ENOTSUP}.items():
        monkeypatch.setattr(os, name, refusing(code))
    tune(root)
    assert "clocksource=tsc" in (tmp_path / roots.bls_path("6.6", "efi")).read_text()


def test_no_lock_that_every_user_can_take_blocks_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_LOCK_WAIT_SECONDS", 0)
    root = build(tmp_path, roots.debian())
    original = snapshot(tmp_path, skip=())
    tune(root)
    with ExitStack() as held:
        for path in [tmp_path, *(path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o004)]:
            descriptor = os.open(path, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        revert(root)
    assert snapshot(tmp_path, skip=()) == original


def test_two_edits_exclude_each_other_by_a_private_file(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_LOCK_WAIT_SECONDS", 0)
    root = build(tmp_path, roots.debian())
    with writer.locked(root):
        for _attempt in range(2):
            with pytest.raises(FleetclockError, match="Another run is editing"):
                tune(root)
        assert os.stat(root.outside(writer.LOCK)).st_mode & 0o777 == 0o600
    assert tune(root).changed


@pytest.mark.parametrize(("name", "method"), [("tsc", "cmdline"), ("auto", "unit")])
def test_modes_do_not_depend_on_the_umask(tmp_path, name, method):
    for umask in (0o022, 0o077, 0):
        root = build(tmp_path / str(umask), roots.AMAZON_2023)
        usual = os.umask(umask)
        try:
            tune(root, name, method)
        finally:
            assert os.umask(usual) == umask
        assert snapshot(root.path, skip=()) == snapshot(tmp_path / str(0o022), skip=())
