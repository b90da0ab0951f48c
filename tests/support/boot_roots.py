"""Small roots in the shape of real boot set-ups, and a reading of them that shares no code with the editor."""

import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import Root

MACHINE = "5be1c0ffee5be1c0ffee5be1c0ffee00"
DISK = "root=LABEL=system ro"
WRITES = ("mkdir", "symlink", "fsync", "replace", "unlink", "rmdir", "utime")
EFI_VARIABLE = "sys/firmware/efi/efivars/{}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
HEADER = """\
if [ -s $prefix/grubenv ]; then
  load_env
fi
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
   set next_entry=
   save_env next_entry
else
   set default="${saved_entry}"
fi
"""


class Link(NamedTuple):
    target: str


def section(script, body):
    return f"### BEGIN /etc/grub.d/{script} ###\n{body}### END /etc/grub.d/{script} ###\n"


def entry(title, arguments, command="linux", kernel="/vmlinuz-6.6"):
    return f"menuentry '{title}' --class os {{\n\t{command} {kernel} {arguments}\n\tinitrd /initrd-6.6\n}}\n"


def menu(arguments, command="linux"):
    older = entry("Older", f"{DISK} {arguments}", command, "/vmlinuz-6.1")
    recovery = entry("Older (recovery mode)", f"{DISK} single", command, "/vmlinuz-6.1")
    entries = entry("Newest", f"{DISK} {arguments}", command) + f"submenu 'More' {{\n{older}{recovery}}}\n"
    return HEADER + section("10_linux", entries)


def grubenv(**variables):
    return ("# GRUB Environment Block\n" + "".join(f"{k}={v}\n" for k, v in variables.items())).ljust(1024, "#")


def bls_entry(version, options):
    images = f"linux /vmlinuz-{version}\ninitrd /initrd-{version}\n"
    return f"title Linux {version}\nversion {version}\n{images}options {options}\n"


def bls_path(version, partition="boot"):
    return f"{partition}/loader/entries/{MACHINE}-{version}.conf"


def efi_value(text):
    return b"\x07\0\0\0" + f"{text}\0".encode("utf-16-le")


def debian(arguments="quiet", settings=None):
    return {
        "etc/os-release": "ID=debian\n",
        "etc/default/grub": f'GRUB_CMDLINE_LINUX_DEFAULT="{arguments}"\n' if settings is None else settings,
        "boot/grub/grub.cfg": menu(arguments),
        "boot/grub/grubenv": grubenv(),
    }


def suse(settings='GRUB_CMDLINE_LINUX_DEFAULT="splash=silent"\n'):
    return {
        "etc/os-release": 'ID="sles"\nID_LIKE="suse"\n',
        "etc/default/grub": settings,
        "boot/grub2/grub.cfg": menu("${extra_cmdline} splash=silent"),
        "boot/efi/EFI/sles/grub.cfg": 'search --fs-uuid --set=root 1234\nsource "${prefix}/grub.cfg"\n',
    }


_FALLBACK = f'if [ -z "${{kernelopts}}" ]; then\n  set kernelopts="{DISK} audit=1 "\nfi\n'
_BLS_MENU = HEADER + section("10_linux", f"{_FALLBACK}insmod blscfg\nblscfg\n")
_RED_HAT = {
    "etc/os-release": 'ID="rhel"\nVERSION_ID="9.5"\n',
    "etc/machine-id": f"{MACHINE}\n",
    "etc/default/grub": 'GRUB_DISTRIBUTOR="$(sed \'s, r.*$,,\' /dev/null)"\nGRUB_CMDLINE_LINUX="audit=1"\n',
}
AMAZON_2023 = {
    **_RED_HAT,
    "etc/os-release": 'ID="amzn"\nVERSION_ID="2023"\n',
    "boot/grub2/grub.cfg": _BLS_MENU,
    "boot/grub2/grubenv": grubenv(saved_entry=f"{MACHINE}-6.9"),
    bls_path("6.9"): bls_entry("6.9", f"{DISK} audit=1"),
    bls_path("6.10"): bls_entry("6.10", f"{DISK}  audit=1 hugepages=8"),
    bls_path("0-rescue"): bls_entry("0-rescue", f"{DISK} audit=1"),
}
RHEL_9 = {**AMAZON_2023, **_RED_HAT, "etc/kernel/cmdline": f"{DISK} audit=1\n"}
RHEL_8 = {
    **_RED_HAT,
    "etc/os-release": 'ID="rhel"\nVERSION_ID="8.10"\n',
    "boot/efi/EFI/redhat/grub.cfg": _BLS_MENU,
    "boot/efi/EFI/redhat/grubenv": grubenv(kernelopts=f"{DISK} audit=1", boot_success=0),
    "boot/grub2/grubenv": Link("../efi/EFI/redhat/grubenv"),
    bls_path("4.18"): bls_entry("4.18", "$kernelopts $tuned_params"),
    bls_path("4.17"): bls_entry("4.17", f"{DISK} nosmt"),
}
SYSTEMD_BOOT = {
    "etc/os-release": "ID=arch\n",
    "etc/machine-id": f"{MACHINE}\n",
    "etc/kernel/cmdline": f"{DISK} quiet\n",
    "efi/loader/loader.conf": "timeout 2\n",
    bls_path("6.6", "efi"): bls_entry("6.6", f"{DISK}\noptions quiet"),
    bls_path("6.1", "efi"): bls_entry("6.1", f"{DISK} nosmt"),
}
SYSTEMD_BOOTED = {**SYSTEMD_BOOT, EFI_VARIABLE.format("LoaderInfo"): efi_value("systemd-boot 252.30")}
SEALED = {"etc/crypttab": "system UUID=1 none tpm2-device=auto\n", "run/systemd/system/x": ""}
_XEN_ENTRY = f"""menuentry 'Xen' {{
\tmultiboot2 /xen.gz placeholder clocksource=pit
\tmodule2 /vmlinuz-6.6 placeholder {DISK} console=hvc0
\tmodule2 --nounzip /initrd-6.6
}}
"""
_TWO_LINES = f"""menuentry 'Cloud' {{
\trecordfail
\tif [ "${{initrdfail}}" = 1 ]; then
\t\tlinux /vmlinuz-6.6 {DISK} console=ttyS0
\telse
\t\tlinux /vmlinuz-6.6 {DISK} console=ttyS0 panic=-1
\tfi
}}
"""

ALPINE = {
    "etc/os-release": "ID=alpine\n",
    "etc/update-extlinux.conf": 'overwrite=1\ndefault_kernel_opts="quiet rootfstype=ext4"\ndefault=virt',
    "boot/ldlinux.sys": "",
    "boot/extlinux.conf": f"""# Generated by update-extlinux
DEFAULT menu.c32
MENU TITLE Boot menu
LABEL lts
  LINUX vmlinuz-lts
  APPEND {DISK} modules=ext4 nosmt
LABEL virt
  MENU DEFAULT
  LINUX vmlinuz-virt
  INITRD initramfs-virt
  APPEND {DISK} modules=ext4 quiet rootfstype=ext4
""",
}
PARTS = {
    "etc/kernel/cmdline.d/00-base.cfg": 'CMDLINE_LINUX="quiet"\n',
    "etc/kernel/cmdline.d/90-disk.cfg": 'CMDLINE_LINUX="$CMDLINE_LINUX nvme_core.io_timeout=30"\n',
}
SYSLINUX_ON_ESP = {
    "efi/syslinux/ldlinux.sys": "",
    "efi/syslinux/syslinux.cfg": f"default new\r\nlabel new\r\n linux ../new/linux\r\n append {DISK} quiet \r\n",
}

EDITABLE = {
    "alpine": ALPINE,
    "generated-template": {**SYSTEMD_BOOT, **PARTS},
    "bios-and-uefi": {**SYSTEMD_BOOT, **PARTS, **SYSLINUX_ON_ESP},
    "grub-and-systemd-boot": {**SYSTEMD_BOOT, **debian()},
    "debian": debian(),
    "cloud-drop-in": {
        **debian(),
        "etc/os-release": "ID=ubuntu\n",
        "etc/default/grub.d/50-cloud.cfg": 'GRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0"\n',
        "boot/grub/grub.cfg": HEADER + section("10_linux", _TWO_LINES),
    },
    "drop-in-after-zz": {**debian(), "etc/default/grub.d/zz-host.cfg": "GRUB_CMDLINE_LINUX_DEFAULT=quiet\n"},
    "hand-edited": suse("export GRUB_CMDLINE_LINUX_DEFAULT='splash=silent' # isn't \"quiet\""),
    "another-source": debian("clocksource=tsc quiet clocksource=hpet"),
    "old-clock-argument": debian("clocksource=tsc clock=pit"),
    "init-arguments": debian("quiet -- clocksource=hpet 3"),
    "init-arguments-and-another-source": debian("clocksource=hpet -- 3"),
    "windows-line-ends": {
        **debian(settings='\ufeffGRUB_TIMEOUT=1\r\nGRUB_CMDLINE_LINUX_DEFAULT="quiet"\r\n'),
        "boot/grub/grub.cfg": "\ufeff" + menu("quiet").replace("\n", "\r\n"),
    },
    "latin-1": debian(settings=b'# r\xe9glages\nGRUB_CMDLINE_LINUX_DEFAULT="quiet"\n'),
    "xen": {
        **debian(settings='GRUB_CMDLINE_LINUX_DEFAULT=quiet\nGRUB_CMDLINE_LINUX_XEN_REPLACE_DEFAULT="console=hvc0"\n'),
        "boot/grub/grub.cfg": menu("quiet") + section("20_linux_xen", _XEN_ENTRY),
    },
    "suse": suse(),
    "amazon-2-bios-and-efi": {
        "etc/os-release": 'ID="amzn"\nVERSION_ID="2"\n',
        "etc/default/grub": 'GRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0"\n',
        "boot/grub2/grub.cfg": menu("console=ttyS0", "linux16"),
        "boot/efi/EFI/amzn/grub.cfg": menu("console=ttyS0", "linuxefi"),
    },
    "amazon-2023": AMAZON_2023,
    "vendor-template": {**AMAZON_2023, "usr/lib/kernel/cmdline": f"{DISK} vendor=1\n"},
    "rhel-8-efi": RHEL_8,
    "rhel-9": RHEL_9,
    "systemd-boot": SYSTEMD_BOOT,
    "systemd-boot-windows-line-ends": {
        **SYSTEMD_BOOT,
        bls_path("6.1", "efi"): "\ufeff" + bls_entry("6.1", DISK).replace("\n", "\r\n"),
    },
}


def build(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Root(folder)


def build_running(folder, files, cmdline=f"BOOT_IMAGE=/vmlinuz-6.6 {DISK} quiet", filesystem="ext4"):
    system = {"proc/cmdline": f"{cmdline}\n", "proc/self/mountinfo": f"20 1 8:1 / / rw - {filesystem} /dev/sda1 rw\n"}
    build(folder, {**system, **files})
    return Root(folder, live=True)


def snapshot(folder, skip=("var",)):
    """Every name with its mode and content."""
    found = {}
    for path in Path(folder).rglob("*"):
        name = path.relative_to(folder)
        if name.parts[0] not in skip:
            content = os.readlink(path) if path.is_symlink() else None if path.is_dir() else path.read_bytes()
            found[str(name)] = (path.lstat().st_mode, content)
    return found


def tune(root, name="tsc", method="cmdline", force=False, backups=True):
    plan = editor.plan_persist(root, name, method, force=force)
    editor.apply(root, plan, backups=backups)
    return plan


def revert(root):
    plan = editor.plan_revert(root)
    editor.apply(root, plan)
    return plan


def settings_by_sh(folder, shell="sh"):
    """What normal entries would get, plain and under Xen, as the generator's own shell has it."""
    script = """
        for file in etc/default/grub etc/default/grub.d/*.cfg; do [ ! -e "$file" ] || . "./$file" >/dev/null; done
        printf '%s %s\\0' "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT" \
            "${GRUB_CMDLINE_LINUX_XEN_REPLACE:-$GRUB_CMDLINE_LINUX}" \
            "${GRUB_CMDLINE_LINUX_XEN_REPLACE_DEFAULT:-$GRUB_CMDLINE_LINUX_DEFAULT}"
    """
    output = subprocess.run([shell, "-c", script], cwd=folder, capture_output=True, check=True).stdout
    return [line.split() for line in output.decode().split("\0")[:2]]


def normal_lines(folder):
    """The words of every normal entry, and of what a future kernel would get."""
    texts = {str(path): path.read_text(errors="replace") for path in Path(folder).rglob("*") if path.is_file()}
    kernelopts = "".join(re.findall(r"(?m)^kernelopts=(.*)", "\n".join(texts.values()))[:1])
    found = {}
    for path, text in texts.items():
        if path.endswith("/grub.cfg"):
            lines = re.findall(r'(?m)^\s*(?:(?:linux\w*|module2) /vmlinuz\S+|set kernelopts=")([^"\n]*)', text)
            found.update({f"{path}:{at}": line.split() for at, line in enumerate(lines) if "single" not in line})
        elif path.endswith(("/extlinux.conf", "/syslinux.cfg")):
            lines = re.findall(r"(?im)^\s*append (.*)", text)
            found.update({f"{path}:{at}": line.split() for at, line in enumerate(lines)})
        elif "/entries/" in path and path.endswith(".conf") and "rescue" not in path:
            options = " ".join(re.findall(r"(?m)^options (.*)", text))
            found[path] = options.replace("$kernelopts", kernelopts).replace("$tuned_params", "").split()
    if Path(folder, "etc/default/grub").exists():
        found["settings"], found["settings under Xen"] = settings_by_sh(folder)
    for files, variable in (
        ("etc/update-extlinux.conf", "default_kernel_opts"),
        ("etc/kernel/cmdline.d/*-*.cfg", "CMDLINE_LINUX"),
    ):
        if list(Path(folder).glob(files)):
            script = f'for file in {files}; do . "./$file"; done; echo "${variable}"'
            found[files] = subprocess.check_output(["sh", "-c", script], cwd=folder, text=True).split()
    for template in ("usr/lib/kernel/cmdline", "etc/kernel/cmdline"):
        if Path(folder, template).exists():
            found["template"] = Path(folder, template).read_text().split()
    return found


def assert_differs_by_our_argument(before, after, name="tsc"):
    ours = f"clocksource={name}"
    kernel = after[: after.index("--")] if "--" in after else after
    assert [word for word in kernel if word.startswith(("clocksource=", "clock="))][-1:] == [ours], after
    less_ours = [after[:at] + after[at + 1 :] for at, word in enumerate(after) if word == ours]
    assert before in [after, *less_ours], (before, after)


def spend_one_shot(folder):
    """What the loader does as it boots the trial entry."""
    Path(folder, EFI_VARIABLE.format("LoaderEntryOneShot")).unlink(missing_ok=True)
    for block in Path(folder).rglob("grubenv"):
        block.write_text(block.read_text().replace("=fleetclock-trial", "=").ljust(1024, "#"))


class PowerCut(BaseException):
    pass


def cut_off(step, root, number):
    """Stops the step before its nth write, and says whether it had that many."""
    calls = itertools.count()

    def counted(function):
        def call(*arguments, **options):
            if next(calls) == number:
                raise PowerCut
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in WRITES:
            patch.setattr(os, name, counted(getattr(os, name)))
        try:
            step(root)
        except PowerCut:
            return True
    return False
