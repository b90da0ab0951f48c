import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import query, trial
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import sites
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.loaders.syslinux import find_sites
from hypothesis import given
from hypothesis import strategies as st

from tests.support import boot_roots as roots
from tests.support.boot_roots import ALPINE, DISK, build, build_running, revert, tune

MENU = "boot/extlinux.conf"
TWO = f"LABEL a\n LINUX a\n APPEND {DISK} a\nLABEL b\n KERNEL b\n APPEND {DISK} b\n"
BOOTED = f"BOOT_IMAGE=vmlinuz-virt {DISK} quiet initrd=initramfs-virt"


@pytest.mark.parametrize(
    ("text", "booted"),
    [
        (f"DEFAULT b\n{TWO}", "b"),
        (f"DEFAULT a\n{TWO} MENU DEFAULT\n", "a"),
        (f"UI menu.c32\nDEFAULT a\n{TWO} MENU DEFAULT\n", "b"),
        (f"UI menu.c32\nDEFAULT b\n{TWO}", "b"),
        (f"DEFAULT vesamenu.c32\n{TWO}", "a"),
        (f"DEFAULT menu.c32\nONTIMEOUT b\n{TWO}", "b"),
        (f"\ufeffdefault b\n{TWO} append {DISK} c\n", "c"),
        (f"DEFAULT c\nAPPEND {DISK} all\n{TWO}LABEL c\n LINUX c\n", "all"),
    ],
)
def test_the_default_entry(tmp_path, text, booted):
    assert query.next_boot(build(tmp_path, {**ALPINE, MENU: text})).cmdline == f"{DISK} {booted}"


def test_only_this_systems_linux_lines_are_edited(tmp_path):
    others = (
        f"LABEL single\n LINUX a\n APPEND {DISK} single\n"
        f" TEXT HELP\n APPEND {DISK} is no line\n ENDTEXT\n"
        "LABEL theirs\n LINUX c\n APPEND root=/dev/sdb1\n"
        "LABEL hdt\n COM32 hdt.c32\n APPEND memtest=memtest\n"
    )
    xen = f"LABEL xen\n COM32 mboot.c32\n APPEND xen.gz dom0_mem=1G --- vmlinuz {DISK}%s --- initramfs\n"

    tune(build(tmp_path, {**ALPINE, MENU: f"DEFAULT xen\n{xen % ''}{others}"}))

    assert (tmp_path / MENU).read_text() == f"DEFAULT xen\n{xen % ' clocksource=tsc'}{others}"


LINES = [
    "LABEL a",
    "label b",
    " LINUX k",
    " COM32 x.c32",
    f" APPEND {DISK} x",
    f"append {DISK} -- 3 ",
    "APPEND -",
    "APPEND",
    "# APPEND x",
    "",
    "DEFAULT a",
]


@given(st.lists(st.sampled_from(LINES), max_size=12), st.sampled_from(["\n", "\r\n"]))
def test_any_menu_gets_the_argument_and_gives_it_back(lines, newline):
    text = newline.join(lines)

    edited = sites.select(MENU, text, find_sites, "tsc")

    assert edited.count("clocksource=tsc") == len(find_sites(text))
    assert sites.take_back(edited, find_sites(edited), ["tsc"], lambda _site: []) == text


def test_a_menu_that_was_generated_anew_keeps_the_argument_until_a_revert(tmp_path):
    root = build_running(tmp_path, ALPINE, BOOTED)
    assert tune(root).loader == "syslinux"
    future = " ".join(roots.normal_lines(tmp_path)["etc/update-extlinux.conf"])
    new = f"DEFAULT new\nLABEL new\n LINUX vmlinuz-new\n APPEND {DISK} %s\n"
    build(tmp_path, {MENU: new % future})
    assert query.next_boot(root).clocksource == "tsc" == query.future(root).kernels[0]["clocksource"]

    revert(root)

    assert (tmp_path / MENU).read_text() == new % "quiet rootfstype=ext4"
    assert (tmp_path / "etc/update-extlinux.conf").read_text() == ALPINE["etc/update-extlinux.conf"]


def test_beside_a_stale_grub_it_is_the_one_that_booted_and_has_no_trial(tmp_path):
    root = build_running(tmp_path, {**roots.debian(), **ALPINE}, BOOTED)

    assert query.next_boot(root).loader == "syslinux"
    assert "only once" in trial.one_shot_obstacle(root)
