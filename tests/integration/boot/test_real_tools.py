"""The edit against the distribution's own generator, checkers and kernel-install, all pointed at a scratch root."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query, trial, unit

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, build, revert, snapshot, tune

SCRIPTS = ("00_header", "10_linux", "20_linux_xen", "40_custom", "41_custom")
PROBE = """#!/bin/sh
case "$*" in
  *=device*) echo /dev/scratch1 ;;
  *=fs) echo ext2 ;;
esac
"""


def run(*command, **environment):
    done = subprocess.run(command, env={"PATH": os.environ["PATH"], **environment}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install_generator(folder):
    """Copies of the real scripts, with the scratch root for /etc and /boot and with no disk to probe."""
    mkconfig = Path("/usr/sbin/grub-mkconfig").read_text()
    for name, value in {"sysconfdir": f"{folder}/etc", "grub_probe": f"{folder}/bin/probe"}.items():
        mkconfig, count = re.subn(rf'(?m)^{name}=".*"$', f'{name}="{value}"', mkconfig)
        assert count == 1
    programs = {"bin/mkconfig": mkconfig, "bin/probe": PROBE, "bin/relpath": "#!/bin/sh\necho /boot\n"}
    for name in SCRIPTS:
        script = Path("/etc/grub.d", name).read_text()
        programs[f"etc/grub.d/{name}"] = re.sub(r"(?<= )/(boot/|vmlinu|kernel-)", rf"{folder}/\1", script)
    build(folder, programs)
    for name in programs:
        Path(folder, name).chmod(0o755)


def generate(folder):
    # EUID gets past the check for root; with no -o, the generator only prints.
    menu = run("sh", f"{folder}/bin/mkconfig", EUID="0", grub_mkrelpath=f"{folder}/bin/relpath")
    build(folder, {"boot/grub/grub.cfg": menu})
    return menu


def kernel_files(version):
    return {
        f"boot/vmlinuz-{version}": "kernel",
        f"boot/initrd.img-{version}": "initrd",
        f"boot/config-{version}": "CONFIG_XEN_DOM0=y\n",
    }


def generated_root(folder, settings):
    files = {
        **roots.debian(settings=f"GRUB_TERMINAL=console\n{settings}\n"),
        **kernel_files("6.1"),
        "boot/xen-4.17.gz": "",
    }
    root = roots.build_running(folder, files, "BOOT_IMAGE=/boot/vmlinuz-6.1 root=/dev/scratch1 ro")
    install_generator(folder)
    assert re.search(r"(?s)\tlinux\t/boot/vmlinuz-6.1 .*\tmodule2?\t/boot/vmlinuz-6.1 ", generate(folder))
    return root


@pytest.mark.parametrize(
    "settings",
    [
        'GRUB_CMDLINE_LINUX_DEFAULT="quiet"',
        'GRUB_CMDLINE_LINUX="clocksource=hpet"',
        'GRUB_CMDLINE_LINUX_DEFAULT="clock=pit -- 3"\nGRUB_DISABLE_SUBMENU=true',
        "GRUB_CMDLINE_LINUX_DEFAULT='acpi_osi=\"Windows 2020\"'\nGRUB_CMDLINE_LINUX_XEN_REPLACE_DEFAULT=console=hvc0",
    ],
)
def test_the_edited_menu_is_the_one_that_the_generator_would_make(tmp_path, settings):
    root = generated_root(tmp_path, settings)
    original = snapshot(tmp_path)
    tune(root)
    run("grub-script-check", tmp_path / "boot/grub/grub.cfg")
    assert root.read("/boot/grub/grub.cfg") == generate(tmp_path)
    assert query.next_boot(root).clocksource == "tsc"
    assert not tune(root).changed
    revert(root)
    assert snapshot(tmp_path) == original


def test_a_kernel_installed_after_the_edit_inherits_it_and_revert_takes_it_back(tmp_path):
    root = generated_root(tmp_path, 'GRUB_CMDLINE_LINUX_DEFAULT="quiet"')
    tune(root)
    build(tmp_path, kernel_files("6.12"))
    generate(tmp_path)
    assert query.next_boot(root).clocksource == "tsc"
    assert not tune(root).changed
    revert(root)
    reverted = root.read("/boot/grub/grub.cfg")
    assert "vmlinuz-6.12" in reverted
    assert reverted == generate(tmp_path)
    assert "clocksource" not in reverted


@pytest.mark.parametrize("setup", ["generated", "cloud-drop-in", "rhel-9"])
def test_grubs_tools_accept_an_armed_trial(tmp_path, setup):
    generated = setup == "generated"
    root = generated_root(tmp_path, "") if generated else roots.build_running(tmp_path, roots.EDITABLE[setup])
    editor.apply(root, trial.plan_arm(root, "tsc"))
    (menu,) = tmp_path.glob("boot/*/grub.cfg")
    run("grub-script-check", menu)
    assert "next_entry=fleetclock-trial\n" in run("grub-editenv", menu.with_name("grubenv"), "list")


def test_grub_editenv_and_the_editor_read_each_others_blocks(tmp_path):
    root = build(tmp_path, roots.RHEL_8)
    block = tmp_path / "boot/efi/EFI/redhat/grubenv"
    run("grub-editenv", block, "set", "note=two\nkernelopts=lines", rf"kernelopts={DISK} ds=a\;b")
    listed = run("grub-editenv", block, "list")
    tune(root)
    assert run("grub-editenv", block, "list") == listed.replace(r"ds=a\;b", r"ds=a\;b clocksource=tsc")


def test_kernel_install_gives_a_new_entry_our_argument(tmp_path):
    root = build(tmp_path, {**roots.SYSTEMD_BOOT, "vmlinuz": "kernel", "efi/token/7.0/.keep": ""})
    tune(root)
    run(
        *(
            "/usr/lib/kernel/install.d/90-loaderentry.install",
            "add",
            "7.0",
            tmp_path / "efi/token/7.0",
            tmp_path / "vmlinuz",
        ),
        KERNEL_INSTALL_LAYOUT="bls",
        KERNEL_INSTALL_VERBOSE="0",
        KERNEL_INSTALL_MACHINE_ID=roots.MACHINE,
        KERNEL_INSTALL_ENTRY_TOKEN="token",
        KERNEL_INSTALL_BOOT_ROOT=f"{tmp_path}/efi",
        KERNEL_INSTALL_CONF_ROOT=f"{tmp_path}/etc/kernel",
        KERNEL_INSTALL_STAGING_AREA=f"{tmp_path}/staging",
    )
    entry = tmp_path / "efi/loader/entries/token-7.0.conf"
    assert f"{DISK} quiet clocksource=tsc\n" in entry.read_text()
    revert(root)
    assert f"{DISK} quiet\n" in entry.read_text()


def test_systemd_accepts_the_unit_and_sees_it_enabled(tmp_path):
    tune(build(tmp_path, roots.debian()), method="unit")
    verified = subprocess.run(["systemd-analyze", "verify", f"{tmp_path}{unit.PATH}"], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
    assert run("systemctl", f"--root={tmp_path}", "is-enabled", unit.NAME) == "enabled\n"


@pytest.mark.parametrize(
    ("offered", "after_a_pause", "written"),
    [
        ("kvm-clock tsc", "", "tsc\n"),
        ("tsc-early hpet", "tsc hpet", "tsc\n"),
        ("hyperv_clocksource_tsc_page", "hyperv_clocksource_tsc_page", "untouched"),
    ],
)
def test_the_unit_writes_only_a_name_that_is_offered(tmp_path, offered, after_a_pause, written):
    root = build(
        tmp_path, {**roots.debian(), "sysfs/available_clocksource": offered, "sysfs/current_clocksource": "untouched"}
    )
    tune(root, method="unit")
    text = root.read(unit.PATH).replace("\\\n", " ").replace("$$", "$")
    script = shlex.split(re.search(r"(?m)^ExecStart=-(.*)", text)[1])[2]
    script = script.replace("/sys/devices/system/clocksource/clocksource0", f"{tmp_path}/sysfs")
    assert "/sys/" not in script
    run("sh", "-c", f"sleep() {{ echo {after_a_pause} > available_clocksource; }}; {script}", CLOCKSOURCE="tsc")
    assert (tmp_path / "sysfs/current_clocksource").read_text() == written
