"""What is refused, in words that name the file and the cause, with nothing changed."""

import base64
import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, tpm
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import MAX_FILE_BYTES, Root
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, RHEL_9, bls_entry, bls_path, build, build_running, debian, snapshot, tune

MENU = "boot/grub/grub.cfg"
NO_LOADER = {"etc/os-release": "ID=debian\n", "etc/default/grub": "GRUB_TIMEOUT=1\n"}
WINDOWS_FIRST = "menuentry 'Windows' {\n chainloader /bootmgfw.efi\n}\n" + roots.menu("quiet")
FULL = roots.grubenv(kernelopts=f"{DISK} " + "x" * 955)

BROKEN = {
    "unclosed-quote": (debian(settings='A=1\nB="x\n'), "/etc/default/grub cannot be parsed, line 2: a double quote"),
    "unfinished-if": (debian(settings="if true; then\nA=1\n"), "/etc/default/grub .*'if' is never finished"),
    "crlf-if": (debian(settings="if true; then\r\nA=1\r\nfi\r\n"), "/etc/default/grub .*Windows line ends"),
    "broken-drop-in": ({**debian(), "etc/default/grub.d/a.cfg": "A='"}, "grub.d/a.cfg cannot be parsed"),
    "trailing-and": (roots.suse("A=1 &&\n"), "'&&' is never finished"),
    "nested": (debian(settings="A=" + "$(" * 5000), "nested too deeply"),
    "init-arguments-from-a-loop": (
        roots.suse('for word in -- 3; do GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX $word"; done\n'),
        "/etc/default/grub .*cannot get past",
    ),
    "exit": (debian(settings="exit 0\n"), "/etc/default/grub calls exit"),
    "return": (roots.suse("return\n"), "/etc/default/grub .*return early"),
    "readonly": (debian(settings="readonly GRUB_CMDLINE_LINUX_DEFAULT=a\n"), "/etc/default/grub makes .* read-only"),
    "unbeatable-drop-in": (
        {**debian(), "etc/default/grub.d/~.cfg": "GRUB_CMDLINE_LINUX_DEFAULT=clock=pit"},
        "~.cfg may override",
    ),
    "broken-menu": ({**debian(), MENU: roots.menu("quiet")[:-40]}, "grub.cfg cannot be parsed"),
    "huge": ({**debian(), MENU: "#" * (MAX_FILE_BYTES + 1)}, "grub.cfg is larger than"),
    **{
        f"{path}-in-{encoding}": (
            {**files, path: "GRUB_TIMEOUT=1\n".encode(encoding)},
            f"{path} is not plain text.*UTF-8",
        )
        for files, path in [
            (roots.suse(), "etc/default/grub"),
            (debian(), "etc/default/grub.d/a.cfg"),
            (roots.SYSTEMD_BOOT, "etc/kernel/cmdline"),
        ]
        for encoding in ("utf-16", "utf-16-be", "utf-32")
    },
    "link-loop": ({**debian(), "etc/default/grub": roots.Link("grub")}, "loop of symlinks"),
    "too-long": (debian("x" * 2010), "grub.cfg: .*limit of 2047"),
    "grubenv-full": ({**roots.RHEL_8, "boot/efi/EFI/redhat/grubenv": FULL}, "grubenv is full"),
    "grubenv-unmounted": ({**RHEL_9, "boot/grub2/grubenv": roots.Link("../efi/grubenv")}, "grubenv links to a missing"),
    "bare-semicolon": ({**RHEL_9, bls_path("6.1"): bls_entry("6.1", f"{DISK} ds=a;s=b")}, "6.1.conf has an open quote"),
    "open-quote-in-entry": (
        {**roots.SYSTEMD_BOOT, bls_path("6.1", "efi"): bls_entry("6.1", f'{DISK} a="b')},
        "6.1.conf: an added argument would not take effect",
    ),
}
NOT_OURS = {
    "direct-kernel-boot": (NO_LOADER, "No boot loader was found"),
    "stub-alone": ({**NO_LOADER, "boot/efi/EFI/debian/grub.cfg": "configfile $prefix/grub.cfg\n"}, "No boot loader"),
    "uki": ({**NO_LOADER, "efi/EFI/Linux/a.efi": "MZ"}, "/efi/EFI/Linux holds unified kernel images"),
    "uki-beside-entries": ({**roots.SYSTEMD_BOOT, "efi/EFI/Linux/a.efi": "MZ"}, "a.efi is a unified kernel image"),
    "uki-layout": ({**RHEL_9, "etc/kernel/install.conf": "layout=uki\n"}, "install.conf makes unified"),
    "ostree": ({**RHEL_9, "ostree/deploy/os/x": ""}, "(?s)/ostree/deploy shows .*kargs --append=clocksource=tsc"),
    "proxmox": ({**debian(), "etc/kernel/proxmox-boot-uuids": "AB12-CD34\n"}, "proxmox-boot-uuids shows"),
    "extlinux": ({**NO_LOADER, "boot/extlinux/extlinux.conf": ""}, "extlinux.conf belongs to a boot loader"),
    "flatcar": ({**debian(), "etc/os-release": "ID=flatcar\n"}, "should_exist:\n +- clocksource=tsc"),
    "sdboot-manage": ({**roots.SYSTEMD_BOOT, "etc/sdboot-manage.conf": ""}, "clocksource=tsc to LINUX_OPTIONS"),
    "syslinux-include": ({**roots.ALPINE, "boot/extlinux.conf": "include linux.cfg\n"}, "entries from linux.cfg"),
    "two-systems": (
        {**roots.SYSTEMD_BOOT, **debian("root=/dev/sdb1")},
        "Cannot tell which of grub .* and systemd-boot",
    ),
    "signed-menu": ({**debian(), f"{MENU}.sig": ""}, "grub.cfg is signed"),
    "other-default": ({**debian(), MENU: WINDOWS_FIRST}, "default entry in /boot/grub/grub.cfg"),
    "other-blsdir": ({**RHEL_9, "boot/grub2/grubenv": roots.grubenv(blsdir="/mine")}, "blsdir in /boot/grub2/grubenv"),
}


def assert_refused(root, message, force=True):
    original = snapshot(root.path, skip=())
    with pytest.raises(FleetclockError, match=message) as refusal:
        tune(root, force=force)
    assert snapshot(root.path, skip=()) == original
    return str(refusal.value)


@pytest.mark.parametrize(("files", "message"), BROKEN.values(), ids=BROKEN)
def test_broken_files_are_refused_even_when_forced(tmp_path, files, message):
    assert_refused(build(tmp_path, files), message)


@pytest.mark.parametrize(("files", "message"), NOT_OURS.values(), ids=NOT_OURS)
def test_a_command_line_that_is_not_ours_points_to_the_unit_which_works(tmp_path, files, message):
    root = build(tmp_path, files)
    assert "clocksource_persist=unit" in assert_refused(root, message)
    assert all(path.startswith("/etc/systemd/") for path in tune(root, method="unit").paths)
    assert editor.persisted(root) == ("tsc", "unit")


@pytest.mark.parametrize("name", ["", "tsc quiet", "tsc\n", "$(id)", 'a"b', "a;b", "-x", "x" * 32, "tśc", None])
@pytest.mark.parametrize("method", editor.METHODS)
def test_a_name_is_one_plain_word(tmp_path, name, method):
    with pytest.raises(FleetclockError, match="is not a clocksource name"):
        editor.plan_persist(build(tmp_path, debian()), name, method)


def test_an_image_root_must_be_a_mounted_image(tmp_path):
    for path, cause in [
        ("", "is empty"),
        ("/", "running system"),
        (tmp_path / "x", "not a folder"),
        (tmp_path, "no etc"),
    ]:
        with pytest.raises(FleetclockError, match=cause):
            Root.image(path)


@pytest.mark.parametrize(
    ("cmdline", "doubt"),
    [(f"{DISK} console=hvc0", "no BOOT_IMAGE"), ("BOOT_IMAGE=/vmlinuz root=/dev/nfs", "root=/dev/nfs")],
)
def test_a_menu_that_did_not_boot_this_kernel_is_edited_only_when_forced(tmp_path, cmdline, doubt):
    root = build_running(tmp_path, debian(), cmdline)
    assert_refused(root, f"grub.cfg may not be what boots this system: .*{doubt}", force=False)
    assert doubt in tune(root, force=True).notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({roots.EFI_VARIABLE.format("StubInfo"): roots.efi_value("systemd-stub 255")}, "unified kernel image"),
        ({roots.EFI_VARIABLE.format("LoaderInfo"): roots.efi_value("systemd-boot 255")}, "is not mounted"),
        ({"etc/fstab": "LABEL=boot /boot ext4 noauto 0 2\n"}, "lists /boot, but it is not mounted"),
    ],
)
def test_force_does_not_override_what_the_running_system_shows(tmp_path, files, message):
    assert_refused(build_running(tmp_path, {**debian(), **files}, DISK), message)


def test_of_two_loaders_the_one_that_booted_is_edited(tmp_path):
    both = {**roots.SYSTEMD_BOOT, **debian()}
    announced = {roots.EFI_VARIABLE.format("LoaderInfo"): roots.efi_value("systemd-boot 255")}
    assert tune(build_running(tmp_path / "a", both)).loader == "grub"
    assert tune(build_running(tmp_path / "b", {**both, **announced}, DISK)).loader == "systemd-boot"


def luks(token):
    header = b"LUKS\xba\xbe\0\2" + (16384).to_bytes(8, "big")
    return {
        "sys/block/dm-0/dm/uuid": "CRYPT-LUKS2-1234-system\n",
        "sys/block/dm-0/slaves/sda2": "",
        "dev/sda2": (header.ljust(4096, b"\0") + json.dumps({"tokens": {"0": token}}).encode()).ljust(16384, b"\0"),
        "usr/bin/clevis-decrypt-tpm2": "",
    }


def protected(**clevis):
    return base64.urlsafe_b64encode(json.dumps({"clevis": clevis}).encode()).decode().rstrip("=")


@pytest.mark.parametrize(
    ("files", "sign"),
    [
        ({"etc/crypttab": "system UUID=1 none tpm2-device=auto\n"}, "/etc/crypttab"),
        ({"etc/crypttab": "system UUID=1 none\n", "usr/bin/clevis-decrypt-tpm2": ""}, "clevis"),
        (luks({"type": "systemd-tpm2"}), "header of /dev/sda2"),
        (luks({"type": "clevis", "jwe": {"protected": protected(pin="tpm2")}}), "header of /dev/sda2"),
        (
            luks({"type": "clevis", "jwe": {"protected": protected(pin="sss", sss={"jwe": [protected(pin="tpm2")]})}}),
            "header of /dev/sda2",
        ),
    ],
)
def test_a_tpm_unlock_is_refused_for_the_command_line_unless_forced(tmp_path, files, sign):
    root = build_running(tmp_path, {**debian(), **files, "run/systemd/system/x": ""})
    assert_refused(root, f"{sign}.* unlocks through the TPM", force=False)
    assert editor.plan_persist(root, "tsc", "unit").changed
    assert tune(root, force=True).changed


@pytest.mark.parametrize(
    "files",
    [
        {"etc/crypttab": "# system UUID=1 none tpm2-device=auto\nsystem UUID=1 none luks\n"},
        luks({"type": "clevis", "jwe": {"protected": protected(pin="tang")}}),
    ],
)
def test_other_encryption_is_no_obstacle(tmp_path, files):
    assert tpm.evidence(build_running(tmp_path, files)) is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"etc/systemd/system/fleetclock-clocksource.service": roots.Link("/dev/null")}, "is masked"),
        ({"sbin/init": "busybox"}, "is not systemd"),
    ],
)
def test_a_unit_that_would_not_run_is_refused(tmp_path, files, message):
    with pytest.raises(FleetclockError, match=message):
        editor.plan_persist(build(tmp_path, {**debian(), **files}), "tsc", "unit")


def test_a_table_of_mounts_that_cannot_be_read_is_not_taken_for_an_empty_one(tmp_path):
    root = build_running(tmp_path, debian())
    (tmp_path / "proc/self/mountinfo").unlink()
    (tmp_path / "proc/self/mountinfo").mkdir()

    assert_refused(root, "Cannot read /proc/self/mountinfo")
