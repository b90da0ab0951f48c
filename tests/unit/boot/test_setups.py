"""Every kind of set-up, from plan to revert."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import encode

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, bls_entry, bls_path, build, entry, revert, section, snapshot, tune

every_setup = pytest.mark.parametrize("files", roots.EDITABLE.values(), ids=roots.EDITABLE)


@every_setup
def test_each_normal_line_differs_by_our_argument_alone(tmp_path, files):
    root = build(tmp_path, files)
    before = roots.normal_lines(tmp_path)
    tune(root)
    after = roots.normal_lines(tmp_path)
    assert len(before) >= 3
    for place, words in before.items():
        roots.assert_differs_by_our_argument(words, after[place])
    assert query.next_boot(root).clocksource == "tsc"
    assert editor.persisted(root) == ("tsc", "cmdline")


@every_setup
def test_the_plan_writes_nothing_and_is_exactly_what_is_applied(tmp_path, files):
    root = build(tmp_path, files)
    original = snapshot(tmp_path, skip=())
    plan = editor.plan_persist(root, "tsc", "cmdline")
    assert snapshot(tmp_path, skip=()) == original
    editor.apply(root, plan)
    written = {f"/{name}": new[1] for name, new in snapshot(tmp_path).items() if new[1] and new != original.get(name)}
    assert {change.path: encode(change.after) for change in plan.changes} == written
    assert [diff["after_header"] for diff in plan.diff()] == plan.paths
    assert not editor.plan_persist(root, "tsc", "cmdline").changed


@every_setup
@pytest.mark.parametrize("backups", [True, False])
def test_moves_leave_no_trace_of_the_earlier_choice_and_revert_restores_every_byte(tmp_path, files, backups):
    root, fresh = build(tmp_path / "moved", files), build(tmp_path / "fresh", files)
    original = snapshot(root.path, skip=())
    for name, method in [("tsc", "cmdline"), ("xen", "cmdline"), ("tsc", "unit"), ("xen", "unit"), ("tsc", "cmdline")]:
        tune(root, name, method, backups=backups)
        tune(fresh, name, method)
        assert snapshot(root.path) == snapshot(fresh.path)
        revert(fresh)
    revert(root)
    assert snapshot(root.path, skip=()) == original
    assert not editor.plan_revert(root).changed


def test_a_baked_journal_holds_no_file_content(tmp_path):
    tune(build(tmp_path, roots.RHEL_9), backups=False)
    assert "audit=1" not in (tmp_path / "var/lib/fleetclock/boot.json").read_text()


def test_rescue_hypervisor_and_other_systems_lines_are_left_alone(tmp_path):
    files = dict(roots.EDITABLE["xen"])
    others = section("30_os-prober", entry("Other", "root=/dev/sdb1 ro")) + section(
        "20_memtest86+", entry("Memory test", "console=ttyS0", "linux16", "/memtest86+.bin")
    )
    files["boot/grub/grub.cfg"] += others
    files["boot/efi/EFI/fedora/grub.cfg"] = roots.menu("rhgb")
    plan = tune(build(tmp_path, files))
    text = (tmp_path / "boot/grub/grub.cfg").read_text()
    assert text.endswith(others)
    assert f"{DISK} single\n" in text
    assert "placeholder clocksource=pit\n" in text
    assert "--nounzip /initrd-6.6\n" in text
    assert plan.paths == ["/etc/default/grub.d/zz-fleetclock.cfg", "/boot/grub/grub.cfg"]


def test_custom_entries_of_this_system_are_edited_where_they_are_kept(tmp_path):
    ours, rescue_disk = entry("Mine", f"{DISK} nosmt"), entry("Live", "boot=live", kernel="/live/vmlinuz")
    script = "#!/bin/sh\nexec tail -n +3 $0\n"
    build(tmp_path, {"etc/grub.d/40_custom": script + ours + rescue_disk, "boot/grub/custom.cfg": ours})
    tune(build(tmp_path, roots.debian()))
    edited = entry("Mine", f"{DISK} nosmt clocksource=tsc")
    assert (tmp_path / "etc/grub.d/40_custom").read_text() == script + edited + rescue_disk
    assert (tmp_path / "boot/grub/custom.cfg").read_text() == edited


def test_bls_entries_of_a_clone_are_ours_but_not_those_with_another_root(tmp_path):
    clone, foreign = "efi/loader/entries/ffff-5.0.conf", "efi/loader/entries/0000-5.0.conf"
    files = {**roots.SYSTEMD_BOOT, clone: bls_entry("5.0", DISK), foreign: bls_entry("5.0", "root=/dev/sdb1")}
    paths = tune(build(tmp_path, files)).paths
    assert f"/{clone}" in paths
    assert f"/{foreign}" not in paths


def test_an_entry_that_takes_kernelopts_is_not_touched_and_grubenv_keeps_its_size_and_link(tmp_path):
    paths = tune(build(tmp_path, roots.RHEL_8)).paths
    assert f"/{bls_path('4.18')}" not in paths
    assert "/etc/kernel/cmdline" not in paths
    assert (tmp_path / "boot/grub2/grubenv").is_symlink()
    assert (tmp_path / "boot/grub2/grubenv").stat().st_size == 1024


def test_a_source_from_tuned_is_overridden_in_the_entry_and_reported(tmp_path):
    files = dict(roots.RHEL_8)
    files["boot/efi/EFI/redhat/grub.cfg"] += 'set tuned_params="clocksource=hpet"\n'
    plan = tune(build(tmp_path, files))
    assert (tmp_path / bls_path("4.18")).read_text().endswith("$tuned_params clocksource=tsc\n")
    assert "TuneD" in plan.notes[0]


@pytest.mark.parametrize(
    ("files", "path", "options", "edited"),
    [
        (roots.SYSTEMD_BOOT, bls_path("6.1", "efi"), f'"{DISK}"', f'"{DISK} clocksource=tsc"'),
        (roots.SYSTEMD_BOOT, bls_path("6.1", "efi"), f'{DISK} a="b -- c"', f'{DISK} a="b -- c" clocksource=tsc'),
        (
            roots.SYSTEMD_BOOT,
            bls_path("6.1", "efi"),
            f"{DISK} -- 3\noptions x",
            f"{DISK} clocksource=tsc -- 3\noptions x",
        ),
        (roots.RHEL_9, bls_path("6.1"), f"{DISK}\noptions x", f"{DISK} clocksource=tsc\noptions x"),
        (roots.RHEL_9, bls_path("6.1"), rf"{DISK} ds=a\;s=b", rf"{DISK} ds=a\;s=b clocksource=tsc"),
    ],
)
def test_options_are_read_as_each_loader_reads_them(tmp_path, files, path, options, edited):
    tune(build(tmp_path, {**files, path: bls_entry("6.1", options)}))
    assert (tmp_path / path).read_text() == bls_entry("6.1", edited)


def test_comments_in_the_template_are_neither_trusted_nor_extended(tmp_path):
    tune(build(tmp_path, {**roots.SYSTEMD_BOOT, "etc/kernel/cmdline": f"# clocksource=tsc\n{DISK}\n# end\n"}))
    assert (tmp_path / "etc/kernel/cmdline").read_text() == f"# clocksource=tsc\n{DISK} clocksource=tsc\n# end\n"


def test_a_semicolon_in_the_settings_does_not_swallow_our_argument(tmp_path):
    tune(build(tmp_path, roots.debian("ds=nocloud;s=/seed")))
    assert roots.settings_by_sh(tmp_path)[0] == ["clocksource=tsc", "ds=nocloud;s=/seed"]
    assert "ds=nocloud clocksource=tsc;s=/seed" in (tmp_path / "boot/grub/grub.cfg").read_text()


def test_an_assignment_added_after_ours_is_overtaken_by_the_next_run(tmp_path):
    root = build(tmp_path, roots.suse())
    tune(root)
    with (tmp_path / "etc/default/grub").open("a") as settings:
        settings.write("GRUB_CMDLINE_LINUX_DEFAULT=nosmt\n")
    assert tune(root).paths == ["/etc/default/grub"]
    assert roots.settings_by_sh(tmp_path)[0] == ["nosmt", "clocksource=tsc"]
    revert(root)
    assert roots.settings_by_sh(tmp_path)[0] == ["nosmt"]


def test_symlinks_resolve_inside_the_image(tmp_path):
    outside = tmp_path / "outside"
    outside.write_text("GRUB_CMDLINE_LINUX=builder\n")
    files = {**roots.suse(), "etc/default/grub": roots.Link(f"/../..{outside}"), str(outside)[1:]: "GRUB_TIMEOUT=1\n"}
    root = build(tmp_path / "image", files)
    assert str(outside) in tune(root).paths
    assert outside.read_text() == "GRUB_CMDLINE_LINUX=builder\n"
    assert "clocksource=tsc" in (tmp_path / "image" / str(outside)[1:]).read_text()


def test_an_image_ignores_the_builders_proc_and_sys(tmp_path):
    builder = {
        "proc/cmdline": "ostree=/x rd.luks.options=tpm2-device=auto",
        roots.EFI_VARIABLE.format("StubInfo"): "x" * 8,
    }
    assert tune(build(tmp_path, {**roots.AMAZON_2023, **builder})).loader == "grub"
    assert (tmp_path / "etc/kernel/cmdline").read_text() == f"{DISK} audit=1 clocksource=tsc\n"
