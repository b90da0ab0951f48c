"""Menus whose entries are not the ones that boot, and kernels that came from no entry."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.audit import gather
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import query
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, build, build_running, debian, entry, menu, revert, snapshot, tune
from tests.support.machines import through_shell

MENU, STUB = "boot/grub/grub.cfg", "boot/efi/EFI/debian/grub.cfg"
CUSTOM = """if [ -f ${config_directory}/custom.cfg ]; then
  source ${config_directory}/custom.cfg
elif [ -z "${config_directory}" -a -f $prefix/custom.cfg ]; then
  source $prefix/custom.cfg;
fi
"""
OURS = entry("Other slot", f"{DISK} quiet")


def around(before="", after="", **files):
    named = {f"boot/grub/{name}.cfg": text for name, text in files.items()}
    return {**debian(), MENU: before + menu("quiet") + after, "boot/slot.cfg": menu("quiet"), **named}


ELSEWHERE = {
    "first": (around("configfile /boot/slot.cfg\n"), "line 1: configfile /boot/slot.cfg"),
    "last": (around(after="configfile /slot.cfg\n"), "configfile /slot.cfg"),
    "in-a-branch": (around('if [ "$slot" = b ]; then configfile "($b)/slot.cfg"; fi\n'), "configfile"),
    "as-a-test": (around("if ! configfile /slot.cfg; then echo; fi\n"), "configfile"),
    "in-a-function": (around("function go { normal /slot.cfg; }\nfunction pick { go; }\npick\n"), "normal /slot.cfg"),
    "in-custom.cfg": (around(after=CUSTOM, custom="configfile /slot.cfg\n"), "custom.cfg hands over"),
    "in-the-default-entry": (
        {**debian(), MENU: menu("quiet").replace("\tlinux", "\tconfigfile /slot.cfg\n\tlinux", 1)},
        "its default entry over",
    ),
    "no-menu-shown": (around(f"linux /vmlinuz-6.6 {DISK}\nboot\n"), "boots before"),
    "included-entries": (around(after="source /slot.cfg\n"), "takes entries from another file"),
    "included-twice-over": (around(after=". $prefix/a.cfg\n", a="source $prefix/b.cfg\n", b=OURS), "a.cfg takes"),
    "included-first": (around("source $prefix/a.cfg\n", a="menuentry x { chainloader +1; }\n"), "takes entries"),
    "included-from-another-disk": (around("if [ -f ($oem)/a ]; then source ($oem)/a; fi\n"), "cannot be found"),
    "included-but-missing": (around("source /nowhere.cfg\n"), "cannot be found"),
    "stub": ({**around(), STUB: "search --set=root --label boot\nconfigfile ($root)/slot.cfg\n"}, STUB),
}
STOCK = {
    "custom-entries": around(after=CUSTOM, custom=OURS),
    "password": around("if [ -f ${prefix}/user.cfg ]; then source ${prefix}/user.cfg; fi\n", user="PASSWORD=x\n"),
    "snapshots": {
        **around(after='if [ -f "/.snapshots/grub-snapshot.cfg" ]; then source "/.snapshots/grub-snapshot.cfg"; fi\n'),
        ".snapshots/grub-snapshot.cfg": "submenu 'Snapshots' {\n source /.snapshots/1/grub-snapshot.cfg\n}\n",
    },
    "other-systems-entry": around(after="menuentry 'Other' { configfile /slot.cfg; }\n"),
    "function-never-called": around("function rescue { configfile /slot.cfg; rescue; }\n"),
    "stub": {**around(), STUB: "if [ -f $cmdpath/a ]; then source $cmdpath/a; fi\nconfigfile $prefix/grub.cfg\n"},
}


@pytest.mark.parametrize(("files", "words"), ELSEWHERE.values(), ids=ELSEWHERE)
def test_a_menu_that_boots_from_elsewhere_is_refused_and_the_audit_does_not_trust_it(tmp_path, files, words):
    root = build_running(tmp_path, {**files, "run/systemd/system/x": ""})
    before = snapshot(tmp_path, skip=())

    with pytest.raises(FleetclockError, match="clocksource_persist=unit") as refusal:
        tune(root, force=True)

    assert words in str(refusal.value)
    assert snapshot(tmp_path, skip=()) == before
    assert words in query.next_boot(root).problem


@pytest.mark.parametrize("files", STOCK.values(), ids=STOCK)
def test_what_stock_menus_include_is_no_obstacle_and_costs_no_round_trip(tmp_path, files):
    tune(build_running(tmp_path, {**files, "proc/cpuinfo": "processor: 0"}))
    shell = through_shell(tmp_path)

    boot = gather.gather(tmp_path, shell, lambda: gather.Probe(None, None))["audit"]["next_boot"]

    assert (boot["clocksource"], boot["problem"], shell.round_trips) == ("tsc", None, 1)


def test_files_that_include_each_other_are_read_once(tmp_path):
    root = build(tmp_path, around("source $prefix/a.cfg\n", a="source $prefix/a.cfg\n"))
    assert tune(root).changes_cmdline


def test_an_earlier_edit_of_such_a_menu_can_be_reverted(tmp_path):
    root = build_running(tmp_path, debian())
    tune(root)
    (tmp_path / MENU).write_text("configfile /slot.cfg\n" + (tmp_path / MENU).read_text())

    revert(root)

    assert (tmp_path / MENU).read_text() == "configfile /slot.cfg\n" + menu("quiet")


@pytest.mark.parametrize(
    ("image", "release", "is_foreign"),
    [("/bzImage", "6.9-provider", True), ("/vmlinuz-6.6", "6.5", False), ("/vmlinuz", "6.6", False)],
)
def test_a_kernel_that_is_neither_in_an_entry_nor_installed_came_from_elsewhere(tmp_path, image, release, is_foreign):
    files = {**debian(), "lib/modules/6.6/modules.dep": "", "proc/sys/kernel/osrelease": f"{release}\n"}
    root = build_running(tmp_path, files, f"BOOT_IMAGE=(hd0){image} {roots.DISK}")

    assert ("a provider boots its own" in (query.next_boot(root).problem or "")) == is_foreign
