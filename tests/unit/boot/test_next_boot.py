"""The next boot: asking what it will be, and making it a trial."""

import builtins

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query, trial
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, EFI_VARIABLE, build, build_running, debian, efi_value, grubenv, snapshot

ENV = "boot/grub/grubenv"
ONE_SHOT = EFI_VARIABLE.format("LoaderEntryOneShot")
SYSTEMD_BOOT = roots.SYSTEMD_BOOTED
MENU = roots.HEADER + roots.section(
    "10_linux",
    roots.entry("A", f"{DISK} a")
    + "submenu 'More' $menuentry_id_option 'more' {\n"
    + roots.entry("B", f"{DISK} b")
    + roots.entry("C", f"{DISK} c").replace("--class os", "--id=third")
    + "}\n",
)


def arm(root):
    editor.apply(root, trial.plan_arm(root, "tsc"))


@pytest.mark.parametrize(
    ("variables", "word"),
    [
        ({}, "a"),
        ({"saved_entry": "1>1"}, "c"),
        ({"saved_entry": "More>B"}, "b"),
        ({"saved_entry": "more>third"}, "c"),
        ({"saved_entry": "removed"}, "a"),
        ({"saved_entry": "1>1", "next_entry": "1>0"}, "b"),
    ],
)
def test_grubs_default_is_followed(tmp_path, variables, word):
    root = build(tmp_path, {**debian(), "boot/grub/grub.cfg": MENU, ENV: grubenv(**variables)})
    assert query.next_boot(root) == ("grub", f"{DISK} {word}", None, None, None)


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (roots.RHEL_9, f"{DISK} audit=1"),
        ({**roots.RHEL_9, "boot/grub2/grubenv": grubenv()}, f"{DISK} audit=1 hugepages=8"),
        (roots.RHEL_8, f"{DISK} audit=1"),
        (roots.SYSTEMD_BOOT, f"{DISK} quiet"),
        ({**roots.SYSTEMD_BOOT, "efi/loader/loader.conf": "default *-6.1*\n"}, f"{DISK} nosmt"),
        ({**roots.SYSTEMD_BOOT, roots.bls_path("7.0+0-3", "efi"): roots.bls_entry("7.0", DISK)}, f"{DISK} quiet"),
    ],
)
def test_the_default_bls_entry_is_found(tmp_path, files, line):
    assert query.next_boot(build(tmp_path, files)).cmdline == line


def test_without_root_the_answer_says_what_is_missing(tmp_path, monkeypatch):
    def unprivileged_open(path, *arguments, **options):
        if path.endswith("grub.cfg"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    root, real_open = build(tmp_path, debian()), open
    roots.tune(root, "xen", "unit")
    monkeypatch.setattr(builtins, "open", unprivileged_open)
    problem = "Cannot read /boot/grub/grub.cfg: Permission denied. Run as root (become)."
    assert query.next_boot(root) == (None, None, None, "xen", problem)


@pytest.mark.parametrize(
    "files",
    [debian(), {**debian(), ENV: grubenv(next_entry="", a="b")}, roots.RHEL_8, roots.RHEL_9, SYSTEMD_BOOT],
)
def test_a_trial_is_one_boot_on_a_copy_and_leaves_nothing(tmp_path, files):
    root = build_running(tmp_path, files)
    original, permanent = snapshot(tmp_path, skip=()), query.next_boot(root).cmdline
    arm(root)
    assert query.next_boot(root).cmdline == f"{permanent} fleetclock.trial=tsc clocksource=tsc"
    assert not trial.plan_arm(root, "tsc").changed

    roots.spend_one_shot(tmp_path)
    assert query.next_boot(root).cmdline == permanent

    editor.apply(root, editor.plan_revert(root))
    assert snapshot(tmp_path, skip=()) == original


@pytest.mark.parametrize("files", [debian(), SYSTEMD_BOOT])
def test_persisting_removes_a_trial_and_keeps_it_out_of_the_backups(tmp_path, files):
    root = build_running(tmp_path, files)
    original = snapshot(tmp_path)
    arm(root)
    roots.tune(root)
    assert "trial" not in query.next_boot(root).cmdline
    roots.revert(root)
    assert snapshot(tmp_path) == original


def test_the_trial_boot_is_recognised(tmp_path):
    assert trial.booted_trial(build_running(tmp_path, {}, f"{DISK} fleetclock.trial=tsc clocksource=tsc")) == "tsc"
    assert trial.booted_trial(build_running(tmp_path, {}, f"{DISK} clocksource=tsc")) is None


@pytest.mark.parametrize(
    ("files", "filesystem", "cause"),
    [
        (debian(), "btrfs", "is on btrfs"),
        (debian(), "zfs", "is on zfs"),
        ({**debian(), "sys/dev/block/8:1/dm/name": "vg-root"}, "ext4", "LVM, RAID"),
        ({**debian(), "sys/dev/block/8:1/md/level": "raid1"}, "xfs", "LVM, RAID"),
        ({**debian(), ENV: ""}, "ext4", "not a GRUB environment block"),
        ({**debian(), "boot/grub/grub.cfg": roots.entry("A", DISK)}, "ext4", "does not read and clear next_entry"),
        ({**SYSTEMD_BOOT, EFI_VARIABLE.format("LoaderInfo"): efi_value("systemd-boot 245")}, "ext4", "before 249"),
    ],
)
def test_a_loader_that_cannot_boot_just_once_is_never_armed(tmp_path, files, filesystem, cause):
    root = build_running(tmp_path, files, filesystem=filesystem)
    assert cause in trial.one_shot_obstacle(root)
    with pytest.raises(FleetclockError, match=cause):
        trial.plan_arm(root, "tsc", force=True)


@pytest.mark.parametrize(
    "files", [{**debian(), ENV: grubenv(next_entry="1")}, {**SYSTEMD_BOOT, ONE_SHOT: efi_value("1")}]
)
def test_someone_elses_one_shot_is_respected(tmp_path, files):
    root = build_running(tmp_path, files)
    with pytest.raises(FleetclockError, match="already names '1'"):
        arm(root)
    assert not editor.plan_revert(root).changed
