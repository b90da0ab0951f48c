"""Every write of an edit is recorded, and the disk is then rebuilt as a cut after each would leave it.

GRUB's own drivers read the boot files from each of those disks. Whenever they see something new, the disk is booted.
"""

import itertools
import os
import subprocess
import time
from typing import NamedTuple

import pytest

from lab import images, write_log
from lab.machine import Machine
from tests.lab.matrix.steps import last_choice
from tests.support import boot_roots, lab
from tests.support.playbooks import ROOT

pytestmark = pytest.mark.slow
MENU, ENVIRONMENT = "/boot/grub/grub.cfg", "/boot/grub/grubenv"
SPARE_DISK = "/dev/vda4"
# Files that are made beside a boot file get their blocks from the same place, and so take those that it gives up.
MAKE_BALLAST = "mkdir {top}/ballast; cd {folder}; for n in $(seq 12); do : >$n; mv $n {top}/ballast; done"
FILL_BALLAST = "sync -f {top}; for file in {top}/ballast/*; do yes | head -c 4096 >>$file; done; sync -f {top}"


class Layout(NamedTuple):
    """`top` is where the partition is mounted, and `root` is the system or image that is edited."""

    partition: int
    top: str
    root: str = "/"
    files: tuple = (MENU, ENVIRONMENT)


class Step(NamedTuple):
    """`end` counts the disk's requests, and `files` is what the kernel showed by then."""

    name: str
    end: int
    files: dict


@pytest.fixture
def log(tmp_path):
    return tmp_path / "writes.log"


@pytest.fixture
def guest(tmp_path, log):
    with lab.running("xfs", tmp_path / "recorded", Machine(write_log=log)) as booted:
        send_files(
            booted, "/root", "-C", ROOT / "plugins", "module_utils", "-C", ROOT / "tests/lab/matrix", "edit_boot.py"
        )
        yield booted


def send_files(guest, folder, *places):
    archive = subprocess.check_output(["tar", "-c", "--exclude=__pycache__", *places])
    subprocess.run([*guest.ssh_command(), f"tar -x -C {folder}"], input=archive, check=True)


def give_boot_a_partition(guest):
    guest.run(f"mount {SPARE_DISK} /mnt && cp -r /boot/. /mnt && umount /mnt && mount {SPARE_DISK} /boot")


def record(guest, log, layout, names):
    """Takes the steps, with other writes after each, and cuts the power. Returns the start and each step."""

    def reached(name):
        end = write_log.count(log)
        return Step(name, end, {path: guest.run(f"cat {path}").stdout for path in layout.files})

    guest.run(MAKE_BALLAST.format(top=layout.top, folder=os.path.dirname(layout.files[0])))
    if layout.top == "/":
        guest.reboot()
    else:
        guest.run(f"umount {layout.top} && mount {SPARE_DISK} {layout.top}")
    steps = [reached("start")]
    for name in names:
        began = time.monotonic()
        ended = guest.run(f"python3 /root/edit_boot.py {layout.root} {name}; exit $?", check=False, timeout=400)
        assert ended.returncode == (137 if name == "killed" else 0), ended.stderr
        print(f"{name} took {time.monotonic() - began:.0f} s")
        steps.append(reached(name))
        guest.run(FILL_BALLAST.format(top=layout.top))
    assert guest.run(f"find /etc /boot {layout.top} -xdev -name '.*.fleetclock-*'").stdout == ""
    assert steps[-1].files == steps[0].files != steps[2].files
    guest.stop()
    return steps


def seen_by_grub(disk, layout):
    files = {}
    for path in layout.files:
        name = f"(loop0,gpt{layout.partition})/{os.path.relpath(path, layout.top)}"
        answer = subprocess.run(["grub-fstest", disk, "cat", name], capture_output=True, check=False)
        files[path] = (answer.stdout + answer.stderr).decode(errors="replace")
    return files


def cuts(disk, requests, first):
    """Brings the disk into each state that a cut could leave, and yields how many requests had been made by then.

    Between two flushes, it tries each write alone, and then all of them one after the other.
    """
    with open(disk, "r+b", buffering=0) as file:

        def put(request):
            os.pwrite(file.fileno(), request.data, request.offset)

        for request in requests[:first]:
            put(request)
        numbered = list(enumerate(requests, 1))[first:]
        for is_flush, group in itertools.groupby(numbered, key=lambda pair: pair[1].is_flush):
            writes = [] if is_flush else list(group)
            for number, request in writes[1:]:
                before = os.pread(file.fileno(), len(request.data), request.offset)
                put(request)
                yield number, False
                put(request._replace(data=before))
            for number, request in writes:
                put(request)
                yield number, True


def check_every_cut(log, layout, steps, boot=False):
    disk = log.with_name("cut.raw")
    subprocess.run(["cp", "--sparse=always", "--no-preserve=mode", images.image("xfs"), disk], check=True)
    faults, tried, boots = [], 0, 0
    last_seen = steps[0].files
    try:
        for number, in_order in cuts(disk, write_log.requests(log), steps[0].end):
            seen = seen_by_grub(disk, layout)
            fault = fault_in(seen, steps, number)
            tried += 1
            if fault:
                faults.append(f"after write {number}: {fault}")
            elif boot and in_order and seen != last_seen:
                assert_boots_as_seen(disk, seen)
                last_seen = seen
                boots += 1
    finally:
        disk.unlink()
    print(f"{tried} cuts were read, and {boots} were booted")
    assert not faults, "\n".join(faults)
    assert tried > 20
    assert boots >= 3 or not boot


def fault_in(seen, steps, number):
    """A file must be as the last finished step left it, or as a later step that has begun will leave it."""
    finished = max(index for index, step in enumerate(steps) if step.end < number and step.name != "killed")
    begun = sum(step.end < number for step in steps)
    for path, text in seen.items():
        if all(text != step.files[path] for step in steps):
            return f"{path} is damaged: {text[:80]!r}"
        if all(text != step.files[path] for step in steps[finished : begun + 1]):
            return f"{path} is out of date, though {steps[finished].name} has ended"
    if "fleetclock-trial" in seen.get(ENVIRONMENT, "") and "fleetclock-trial" not in seen[MENU]:
        return "grubenv names an entry that the menu lacks"
    return None


def assert_boots_as_seen(disk, seen):
    expected = "hpet" if "clocksource=hpet" in seen[MENU] else None
    if "fleetclock-trial" in seen[ENVIRONMENT]:
        expected = "acpi_pm"
    with lab.running("xfs", disk.parent / "cut", image=disk) as booted:
        assert last_choice(booted) == expected


def test_boot_as_a_folder_of_an_xfs_root(guest, log):
    layout = Layout(3, "/")
    steps = record(guest, log, layout, ["killed", "tune", "trial", "revert"])
    check_every_cut(log, layout, steps, boot=True)


def test_boot_as_an_xfs_of_its_own(guest, log):
    give_boot_a_partition(guest)
    guest.run("grub-install --target=i386-pc /dev/vda", timeout=300)
    layout = Layout(4, "/boot")
    steps = record(guest, log, layout, ["killed", "tune", "trial", "revert"])
    check_every_cut(log, layout, steps, boot=True)


def test_boot_is_thawed_whichever_process_is_killed(guest):
    give_boot_a_partition(guest)
    # Without a freeze the editor waits for the log, which this empties each second.
    guest.run("sysctl fs.xfs.xfssyncd_centisecs=100")
    for victim, status in (("editor", 137), ("freezer", 0)):
        ended = guest.run(f"python3 /root/edit_boot.py / {victim}; exit $?", check=False)
        assert (ended.returncode, ended.stdout.split()[:1]) == (status, ["frozen"]), ended.stderr
        guest.run("touch /boot/still-writable")
    assert "clocksource=hpet" in guest.run(f"cat {MENU}").stdout


def test_bls_entries_of_a_mounted_image(guest, log, tmp_path):
    boot_roots.build(tmp_path / "image", boot_roots.AMAZON_2023)
    guest.run(f"mount {SPARE_DISK} /mnt")
    send_files(guest, "/mnt", "-C", tmp_path / "image", ".")
    entries = tuple(f"/mnt/{boot_roots.bls_path(version)}" for version in ("6.9", "6.10"))
    layout = Layout(4, "/mnt", "/mnt", (*entries, "/mnt/boot/grub2/grub.cfg"))
    steps = record(guest, log, layout, ["killed", "tune", "revert"])
    check_every_cut(log, layout, steps)


@pytest.mark.parametrize(
    ("program", "names"),
    [
        ("mkfs.ext4 -E lazy_itable_init=0,lazy_journal_init=0", ["killed", "tune", "trial", "revert"]),
        ("mkfs.vfat", ["tune", "trial", "revert"]),
        ("/opt/btrfs-progs/sbin/mkfs.btrfs", ["killed", "tune", "revert"]),
    ],
    ids=["ext4", "vfat", "btrfs"],
)
def test_boot_on_another_file_system(guest, log, tmp_path, program, names):
    if "btrfs" in program:
        lab.send_package(guest, "btrfs-progs", tmp_path)
    guest.run(f"wipefs -a {SPARE_DISK} && {program} {SPARE_DISK}")
    give_boot_a_partition(guest)
    layout = Layout(4, "/boot")
    check_every_cut(log, layout, record(guest, log, layout, names))
