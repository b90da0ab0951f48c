"""When proxmox-boot-tool is run, and on what settings. A stand-in notes each call; tests/proxmox has the real tool."""

from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support.boot_roots import build, build_running, cut_off, debian, revert, settings_by_sh, snapshot, tune
from tests.support.sshd import script
from tests.unit.boot.test_refusals import assert_refused

POOL = "root=ZFS=rpool/ROOT/pve-1 boot=zfs"
BOOTED = {
    "systemd-boot": rf"initrd=\EFI\proxmox\6.8\initrd.img-6.8 {POOL}",
    "grub": f"BOOT_IMAGE=/vmlinuz-6.8 root=ZFS=/ROOT/pve-1 ro {POOL} quiet",
}
FILES = {
    **debian(),
    "etc/default/grub.d/zfs.cfg": f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {POOL}"\n',
    "etc/kernel/cmdline": f"{POOL}\n",
    "etc/kernel/proxmox-boot-uuids": "AAAA-1111\nBBBB-2222\n",
    "dev/disk/by-uuid/AAAA-1111": "",
    "dev/disk/by-uuid/BBBB-2222": "",
    "run/systemd/system/x": "",
}
REFRESH = """cd "${0%/usr/sbin/*}"
head -n 1 etc/kernel/cmdline >>../refreshed
for device in dev/disk/by-uuid/*; do echo "Copying and configuring kernels on /$device" >&2; done"""
either_loader = pytest.mark.parametrize("loader", BOOTED)


def host(folder, loader="systemd-boot", files=None, more=""):
    script(folder / "root/usr/sbin/proxmox-boot-tool", REFRESH)
    (folder / "refreshed").touch()
    return build_running(folder / "root", {**FILES, **(files or {})}, f"{BOOTED[loader]} {more}")


def refreshed(root):
    """The line that each refresh found."""
    return Path(root.path, "../refreshed").read_text().splitlines()


@either_loader
def test_both_settings_are_edited_and_the_tool_runs_once_each_way(tmp_path, loader):
    root = host(tmp_path, loader)
    before = snapshot(root.path, skip=())
    assert editor.plan_persist(root, "tsc", "cmdline").changes_cmdline and not refreshed(root)

    plan = tune(root)

    assert (plan.loader, plan.notes, tune(root).changed) == ("proxmox-boot-tool", [], False)
    assert not [path for path in plan.paths if not path.startswith("/etc/")]
    assert settings_by_sh(root.path)[0][-1] == "clocksource=tsc"
    assert query.next_boot(root).clocksource == "tsc"
    assert revert(root).changes_cmdline and not revert(root).changed
    assert refreshed(root) == [f"{POOL} clocksource=tsc", POOL]
    assert snapshot(root.path, skip=()) == before


@pytest.mark.parametrize("text", [POOL, f"{POOL}\r\n", f"{POOL} \n\n", f"{POOL}\nclocksource=tsc\n"])
def test_only_the_first_line_counts(tmp_path, text):
    root = host(tmp_path, files={"etc/kernel/cmdline": text})

    tune(root)

    assert refreshed(root)[0].split() == [*POOL.split(), "clocksource=tsc"]
    revert(root)
    assert root.read("/etc/kernel/cmdline") == text


@pytest.mark.parametrize("text", ["", f"\n{POOL}\n", f"# ours\n{POOL}\n", None])
def test_a_first_line_that_the_tool_would_reject_is_refused(tmp_path, text):
    root = host(tmp_path, files={"etc/kernel/cmdline": text or ""})
    if text is None:
        Path(root.path, "etc/kernel/cmdline").unlink()

    assert "clocksource_persist=unit" in assert_refused(root, "with root=, as line 1")


@pytest.mark.parametrize(
    ("loader", "files", "more", "named"),
    [
        ("systemd-boot", {"etc/kernel/cmdline": f"{POOL} token=secret\n"}, "", "/etc/kernel/cmdline differs .* token,"),
        ("systemd-boot", {}, "iommu=pt", "in iommu,"),
        ("grub", {"etc/default/grub": "GRUB_CMDLINE_LINUX_DEFAULT='quiet nosmt'"}, "", "/etc/default/grub .* nosmt,"),
    ],
)
def test_settings_that_no_boot_has_tried_need_force(tmp_path, loader, files, more, named):
    root = host(tmp_path, loader, files, more)

    said = assert_refused(root, named, force=False)

    assert "set clocksource_force" in said and "secret" not in said and not refreshed(root)
    assert "puts that into effect too" in tune(root, force=True).notes[0]
    assert "without clocksource_reboot" in editor.revert_obstacle(root, editor.plan_revert(root))
    assert "puts that into effect too" in revert(root).notes[0]


def test_an_edit_that_was_never_refreshed_is_not_taken_for_the_next_boot_and_tune_finishes_it(tmp_path):
    root = host(tmp_path, files={"etc/kernel/cmdline": f"{POOL} clocksource=tsc\n"})
    assert "may not have reached" in query.next_boot(root).problem

    tune(root)

    assert (len(refreshed(root)), query.next_boot(root).clocksource) == (1, "tsc")


def test_a_host_that_booted_with_its_own_argument_is_not_refreshed(tmp_path):
    root = host(tmp_path, files={"etc/kernel/cmdline": f"{POOL} clocksource=tsc\n"}, more="clocksource=tsc")

    assert not tune(root).changes_boot and not refreshed(root)


def test_a_unit_runs_the_tool_only_to_take_our_argument_out(tmp_path):
    root = host(tmp_path)
    tune(root, method="unit")
    assert not refreshed(root)

    tune(root)
    tune(root, method="unit")

    assert refreshed(root)[-1] == POOL


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("echo 'mount of /dev/disk/by-uuid/AAAA-1111 failed - skipping' >&2", "did not update .*AAAA-1111: mount of"),
        ("echo 'cp: No space left on device' >&2; exit 1", "status 1: cp: No space left"),
    ],
)
def test_a_partition_that_was_not_updated_is_a_failure_and_the_next_run_finishes(tmp_path, body, message):
    root, tool = host(tmp_path), tmp_path / "root/usr/sbin/proxmox-boot-tool"
    script(tool, body)
    with pytest.raises(FleetclockError, match=message):
        tune(root)
    assert query.next_boot(root).problem

    script(tool, REFRESH)
    tune(root)

    assert refreshed(root) == [f"{POOL} clocksource=tsc"]


def test_a_replaced_disk_earns_a_warning_and_no_disk_a_refusal(tmp_path):
    root = host(tmp_path)
    Path(root.path, "dev/disk/by-uuid/BBBB-2222").unlink()
    assert "BBBB-2222 is in" in tune(root).notes[0]

    Path(root.path, "dev/disk/by-uuid/AAAA-1111").unlink()
    with pytest.raises(FleetclockError, match="None of the partitions"):
        tune(root, "hpet", force=True)


def test_a_revert_of_the_mounted_disk_runs_nothing_and_says_what_is_left(tmp_path):
    root = host(tmp_path)
    tune(root)

    [note] = revert(build(root.path, {})).notes

    assert "until that tool writes them anew" in note and len(refreshed(root)) == 1
    assert root.read("/etc/kernel/cmdline") == f"{POOL}\n"


def test_a_kernel_from_elsewhere_needs_force(tmp_path):
    root = host(tmp_path, "grub")
    build(root.path, {"proc/cmdline": BOOTED["grub"].replace("/vmlinuz", "/boot/vmlinuz")})

    assert "set clocksource_force" in assert_refused(root, "may not be what boots", force=False)


@pytest.mark.parametrize("finish", [tune, revert])
@pytest.mark.parametrize("step", [tune, revert])
def test_after_any_cut_the_partitions_end_up_as_the_settings_say(tmp_path, step, finish):
    for number in range(100):
        root = host(tmp_path / str(number))
        if step is revert:
            tune(root)
        if not cut_off(step, root, number):
            break
        finish(root)
        assert [POOL, *refreshed(root)][-1] == POOL + " clocksource=tsc" * (finish is tune), number
    assert 4 < number < 99


def test_the_tool_copies_a_kernel_only_if_it_differs(tmp_path):
    root = host(tmp_path, files={"boot/same": "a", "esp/same": "a", "boot/new": "b", "esp/new": "c"})
    script(
        tmp_path / "root/usr/sbin/proxmox-boot-tool", f"{REFRESH}\nfor name in same new; do cp -f boot/$name esp/; done"
    )
    written = root.status("/esp/same").written_ns

    tune(root)

    assert (root.status("/esp/same").written_ns, root.read("/esp/new")) == (written, "b")
