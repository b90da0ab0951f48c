"""Revert after the files have moved on, and the templates of future kernels."""

import os

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, bls_entry, bls_path, build, build_running, revert, snapshot, tune

TEMPLATE = "etc/kernel/cmdline"
BOOTED = f"BOOT_IMAGE=/vmlinuz-6.9 {DISK} audit=1"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("setup", ["debian", "suse", "xen", "another-source", "rhel-9", "systemd-boot"])
def test_other_peoples_later_changes_survive(tmp_path, setup):
    root, expected = build(tmp_path / "a", roots.EDITABLE[setup]), build(tmp_path / "b", roots.EDITABLE[setup])
    tune(root)
    for path in tmp_path.rglob("*"):
        if path.is_file() and "var" not in path.parts and DISK in path.read_text():
            edit(path, DISK, f"{DISK} added=later")
    revert(root)
    assert snapshot(root.path) == snapshot(expected.path)


def test_grubenv_loses_our_argument_alone_after_a_boot_has_written_to_it(tmp_path):
    root = build(tmp_path, roots.RHEL_8)
    tune(root)
    edit(tmp_path / "boot/grub2/grubenv", "boot_success=0", "boot_success=1")
    revert(root)
    assert (tmp_path / "boot/grub2/grubenv").read_text() == roots.grubenv(kernelopts=f"{DISK} audit=1", boot_success=1)


@pytest.mark.parametrize("own", ["", " clocksource=tsc clocksource=hpet", " clocksource=tsc"])
def test_a_new_kernel_loses_what_it_inherited_from_us_and_keeps_the_owners(tmp_path, own):
    root = build(tmp_path, {**roots.RHEL_9, TEMPLATE: f"{DISK}{own}\n"})
    tune(root)
    build(tmp_path, {bls_path("7.0"): bls_entry("7.0", (tmp_path / TEMPLATE).read_text().strip())})
    (tmp_path / bls_path("6.10")).unlink()
    revert(root)
    assert (tmp_path / bls_path("7.0")).read_text() == bls_entry("7.0", DISK + own)
    assert not (tmp_path / bls_path("6.10")).exists()


def test_an_argument_that_the_owner_had_set_stays(tmp_path):
    root = build(tmp_path, {**roots.RHEL_9, bls_path("6.9"): bls_entry("6.9", f"{DISK} clocksource=tsc")})
    tune(root)
    edit(tmp_path / bls_path("6.9"), "title Linux", "title Renamed")
    revert(root)
    assert (tmp_path / bls_path("6.9")).read_text().endswith(" clocksource=tsc\n")


def test_what_someone_added_to_our_settings_line_stays(tmp_path):
    root = build(tmp_path, roots.debian())
    tune(root)
    edit(tmp_path / "etc/default/grub.d/zz-fleetclock.cfg", 'tsc"', 'tsc nosmt"')
    revert(root)
    assert roots.settings_by_sh(tmp_path)[0] == ["quiet", "nosmt"]


def test_settings_that_broke_since_do_not_block_a_revert(tmp_path):
    root = build(tmp_path, roots.debian())
    tune(root)
    edit(tmp_path / "etc/default/grub", 'quiet"', "quiet")
    edit(tmp_path / "boot/grub/grub.cfg", "Newest", "Renamed")
    revert(root)
    assert "clocksource" not in (tmp_path / "boot/grub/grub.cfg").read_text()


def test_a_lost_journal_is_made_up_for_by_the_marked_settings(tmp_path):
    root = build(tmp_path, roots.suse())
    original = snapshot(tmp_path)
    tune(root)
    (tmp_path / "var/lib/fleetclock/boot.json").unlink()
    revert(root)
    assert snapshot(tmp_path) == original


def test_revert_waits_for_an_unmounted_boot(tmp_path):
    root = build(tmp_path, roots.debian())
    tune(root)
    (tmp_path / "boot").rename(tmp_path / "elsewhere")
    with pytest.raises(FleetclockError, match="Mount /boot"):
        editor.plan_revert(root)


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ("[]", "damaged"), ('{"version": 2}', "format 2")])
def test_a_journal_that_cannot_be_read_is_named(tmp_path, text, cause):
    root = build(tmp_path, {**roots.debian(), "var/lib/fleetclock/boot.json": text})
    with pytest.raises(FleetclockError, match=f"boot.json .*{cause}"):
        editor.plan_revert(root)


def test_future_kernels_do_not_depend_on_the_running_command_line(tmp_path):
    root = build_running(tmp_path, roots.AMAZON_2023, BOOTED)
    original = snapshot(tmp_path)
    tune(root)
    assert (tmp_path / TEMPLATE).read_text() == f"{DISK} audit=1 clocksource=tsc\n"

    build(tmp_path, {"proc/cmdline": f"{BOOTED} clocksource=tsc\n"})
    assert "stays for now" in revert(root).notes[0]
    assert (tmp_path / TEMPLATE).read_text() == f"{DISK} audit=1\n"
    assert editor.persisted(root) is None
    assert not editor.plan_revert(root).changed

    build(tmp_path, {"proc/cmdline": f"{BOOTED}\n"})
    revert(root)
    assert snapshot(tmp_path, skip=()) == original


def test_no_template_is_kept_where_the_running_argument_is_the_owners(tmp_path):
    files = {**roots.AMAZON_2023, bls_path("6.9"): bls_entry("6.9", f"{DISK} clocksource=tsc")}
    root = build_running(tmp_path, files, f"{BOOTED} clocksource=tsc")
    original = snapshot(tmp_path)
    tune(root)
    revert(root)
    assert snapshot(tmp_path) == original


@pytest.mark.parametrize("template", [f"{DISK}\n", f"{DISK} clocksource=tsc\n"])
@pytest.mark.parametrize("regeneration_due", [False, True])
def test_a_menu_regeneration_is_neither_set_off_nor_called_off(tmp_path, template, regeneration_due):
    root = build(tmp_path, {**roots.RHEL_9, TEMPLATE: template})
    os.utime(tmp_path / TEMPLATE, (5000, 5000))
    os.utime(tmp_path / "etc/default/grub", (9000, 9000) if regeneration_due else (1000, 1000))
    for step in (tune, revert):
        step(root)
        older = (tmp_path / TEMPLATE).stat().st_mtime_ns < (tmp_path / "etc/default/grub").stat().st_mtime_ns
        assert older == regeneration_due
