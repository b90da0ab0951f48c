"""The order of an edit on XFS, against a model of its log. tests/lab/matrix/test_xfs_power_cut.py has the real one."""

import fcntl
import itertools
import os
import signal
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, trial
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import write_back
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import cut_off, revert, snapshot, tune

MENU = "boot/grub/grub.cfg"
ROOT_MOUNT = "20 1 8:1 / / rw - xfs /dev/sda1 rw\n"
OTHER_ROOT = "20 1 8:2 / / rw - ext4 /dev/sda2 rw\n"
OWN_BOOT = OTHER_ROOT + "21 20 8:1 / /boot rw - xfs /dev/sda1 rw\n"
LOG = "sys/fs/xfs/sda1/log"
FREEZE, THAW = 0xC0045877, 0xC0045878


class Host:
    """Its log empties only while the editor sleeps. `waits` has the inodes in GRUB's folder and in /etc then."""

    def __init__(self, folder, monkeypatch, mounts=ROOT_MOUNT):
        system = {"proc/self/mountinfo": mounts, "sys/dev/block/8:1/uevent": "DEVNAME=sda1\n"}
        self.root = roots.build_running(folder, {**roots.debian(), **system, f"{LOG}/log_tail_lsn": "1:0\n"})
        self.folder, self.waits = folder, []
        # A new lap's low block comes after the last lap's high one.
        self.heads = (f"{lap}:{block}\n" for lap in itertools.count(1) for block in (8, 96, 1000))
        self.write_log("head", next(self.heads))
        monkeypatch.setattr(time, "sleep", self.empty_log)

    def write_log(self, end, position):
        (self.folder / LOG / f"log_{end}_lsn").write_text(position)

    def empty_log(self, _seconds):
        hidden = {path.name: path.stat().st_ino for path in (self.folder / "etc").glob(".*.fleetclock-*")}
        # A new access time would count as a change.
        folder = os.open(self.folder / "boot/grub", os.O_RDONLY | os.O_NOATIME)
        boot = {name: self.inode(f"boot/grub/{name}") for name in os.listdir(folder)}
        os.close(folder)
        self.waits.append((boot, set(hidden.values())))
        self.write_log("tail", (self.folder / LOG / "log_head_lsn").read_text())
        self.write_log("head", next(self.heads))

    def inode(self, path=MENU):
        return (self.folder / path).stat().st_ino

    def files(self):
        return snapshot(self.folder, skip=("sys", "var"))


@pytest.fixture(autouse=True)
def ioctls(tmp_path_factory, monkeypatch):
    """None reaches the kernel. They are listed in a file, since a child process makes some."""
    listing = tmp_path_factory.mktemp("ioctls") / "list"
    listing.touch()

    def ioctl(_descriptor, request, _argument):
        with listing.open("a") as file:
            file.write(f"{request}\n")

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    return lambda: [int(request) for request in listing.read_text().split()]


@pytest.fixture
def really_mounted(monkeypatch):
    monkeypatch.setattr(write_back, "_is_mounted", lambda root, mount: mount.filesystem == "xfs")


def test_the_new_menu_is_on_the_disk_before_its_name_and_the_old_one_stays_until_the_name_is(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch)
    old, environment = host.inode(), host.inode("boot/grub/grubenv")
    tune(host.root)
    new = host.inode()
    assert host.waits == [
        ({"grub.cfg": old, "grubenv": environment}, {new}),
        ({"grub.cfg": new, "grubenv": environment}, {old}),
    ]
    assert not list(tmp_path.rglob("*.fleetclock-*"))


def test_a_trial_entry_is_on_the_disk_before_grubenv_names_it(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch)
    environment = host.inode("boot/grub/grubenv")
    editor.apply(host.root, trial.plan_arm(host.root, "tsc"))
    assert {"grub.cfg": host.inode(), "grubenv": environment} in [boot for boot, _hidden in host.waits]


def test_a_file_that_is_touched_during_the_wait_is_waited_for_again(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch)

    def touch_and_empty_log(seconds):
        if len(host.waits) == 1:
            os.utime(tmp_path / MENU, (1, 1))
        host.empty_log(seconds)

    monkeypatch.setattr(time, "sleep", touch_and_empty_log)
    tune(host.root)
    assert len(host.waits) == 3


def test_after_a_cut_off_run_the_next_one_keeps_the_old_menu_until_the_log_is_empty(tmp_path, monkeypatch):
    checked = 0
    for number in itertools.count():
        host = Host(tmp_path / str(number), monkeypatch)
        original, old = host.files(), host.inode()
        if not cut_off(tune, host.root, number):
            break
        disk_has_old_name = host.inode() != old and len(host.waits) < 2
        host.waits.clear()
        revert(host.root)
        if disk_has_old_name:
            assert old in host.waits[0][1], number
            checked += 1
        assert host.files() == original, number
    assert checked


def test_a_log_that_never_empties_changes_nothing(tmp_path, monkeypatch):
    host = Host(tmp_path, monkeypatch)
    original = host.files()
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr(time, "monotonic", itertools.count(step=10).__next__)
    with pytest.raises(FleetclockError, match=r"only in its log.*Nothing was changed"):
        tune(host.root)
    assert host.files() == original


@pytest.mark.parametrize(
    ("path", "text", "advice"),
    [(f"{LOG}/log_tail_lsn", "", "Mount /sys"), ("proc/sys/fs/xfs/xfssyncd_centisecs", "720000\n", "7200 s.*3000")],
)
def test_a_log_that_cannot_be_waited_for_is_refused_while_planning(tmp_path, monkeypatch, path, text, advice):
    host = Host(tmp_path, monkeypatch)
    roots.build(tmp_path, {path: text})
    with pytest.raises(FleetclockError, match=advice):
        editor.plan_persist(host.root, "tsc", "cmdline")


@pytest.mark.parametrize(
    "mounts",
    [
        ROOT_MOUNT,
        ROOT_MOUNT + "21 20 8:1 / /boot rw - xfs /dev/sda1 rw\n",
        OTHER_ROOT + "21 20 8:1 /boot /boot rw - xfs /dev/sda1 rw\n",
        OWN_BOOT + "22 20 8:1 /data /bootstrap rw - xfs /dev/sda1 rw\n",
    ],
    ids=["root", "root-mounted-twice", "folder-of-an-unseen-root", "shared-with-data"],
)
@pytest.mark.usefixtures("really_mounted")
def test_a_file_system_that_holds_more_than_boot_is_never_frozen(tmp_path, monkeypatch, ioctls, mounts):
    host = Host(tmp_path, monkeypatch, mounts)
    tune(host.root)
    assert host.waits
    assert ioctls() == []


def test_a_folder_that_is_only_said_to_be_a_mount_is_never_frozen(tmp_path, monkeypatch, ioctls):
    device = tmp_path.stat().st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    host = Host(tmp_path, monkeypatch, f"21 20 {number} / /boot rw - xfs /dev/sda1 rw\n")
    roots.build(tmp_path, {f"sys/dev/block/{number}/uevent": "DEVNAME=sda1\n"})
    tune(host.root)
    assert host.waits
    assert ioctls() == []


@pytest.mark.usefixtures("really_mounted")
def test_a_boot_of_its_own_is_frozen_and_thawed_with_no_wait(tmp_path, monkeypatch, ioctls):
    host = Host(tmp_path, monkeypatch, OWN_BOOT)
    tune(host.root)
    assert host.waits == []
    assert ioctls() == [FREEZE, THAW] * 3


@pytest.mark.parametrize("trouble", ["frozen-by-another", "killed"])
@pytest.mark.usefixtures("really_mounted")
def test_only_our_own_freeze_is_thawed_and_a_failed_one_gives_way_to_the_wait(tmp_path, monkeypatch, ioctls, trouble):
    host = Host(tmp_path, monkeypatch, OWN_BOOT)
    listed, tester = fcntl.ioctl, os.getpid()

    def ioctl(descriptor, request, argument):
        listed(descriptor, request, argument)
        if request == FREEZE and trouble == "killed" and os.getpid() != tester:
            os.kill(os.getpid(), signal.SIGKILL)
        if request == FREEZE:
            raise OSError("busy")

    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    tune(host.root)
    assert len(host.waits) == 3
    assert ioctls() == ([FREEZE, THAW] if trouble == "killed" else [FREEZE]) * 3
    assert "clocksource=tsc" in (tmp_path / MENU).read_text()
