"""What a kernel that is installed later would boot with."""

import json
import os

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.auto import decide
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.system import System
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for

from tests.support import boot_roots as roots
from tests.support.audits import alarms, finding
from tests.support.boot_roots import DISK, build
from tests.support.machines import audited, build_machine

ID = "next-kernel-differs"
SETTINGS, TEMPLATE = "etc/default/grub", "etc/kernel/cmdline"
DROP_IN = "etc/default/grub.d/zz-fleetclock.cfg"


def machine(folder, files, offered="kvm-clock tsc", cmdline="clocksource=tsc"):
    build_machine(folder, "nitro", offered, current="tsc", cmdline=cmdline, next=None)
    return roots.Root(build(folder, {**files, "run/systemd/system/x": ""}).path, live=True)


def ids(folder):
    return [found["id"] for found in audited(folder)["findings"]]


@pytest.mark.parametrize(
    "files",
    [roots.debian(), roots.EDITABLE["xen"], roots.RHEL_8, roots.RHEL_9, roots.AMAZON_2023, roots.SYSTEMD_BOOTED],
)
def test_a_tuned_host_has_no_finding(tmp_path, files):
    roots.tune(machine(tmp_path, files))
    assert audited(tmp_path)["audit"]["next_boot"]["future"]
    assert ID not in ids(tmp_path)


def test_auto_keeps_a_source_that_a_kernel_update_would_lose(tmp_path):
    machine(tmp_path, roots.debian())
    menu = tmp_path / "boot/grub/grub.cfg"
    menu.write_text(menu.read_text().replace(" quiet", " quiet clocksource=tsc"))
    assert alarms(audited(tmp_path)) == {ID: "warning"}
    assert not decide(System(tmp_path)).leave_alone


@pytest.mark.parametrize(
    ("files", "lost", "event", "path"),
    [
        (roots.debian(), {DROP_IN: ""}, "The next kernel update", SETTINGS),
        (roots.SYSTEMD_BOOTED, {TEMPLATE: f"{DISK} key=hunter2\n"}, "The next kernel update", TEMPLATE),
        (roots.RHEL_9, {TEMPLATE: f"{DISK}\n"}, "The next kernel update", TEMPLATE),
        (roots.RHEL_9, {SETTINGS: 'GRUB_CMDLINE_LINUX="key=hunter2"\n'}, "Regenerating", SETTINGS),
        (roots.RHEL_8, {SETTINGS: 'GRUB_CMDLINE_LINUX="nosmt"\n'}, "Regenerating", SETTINGS),
    ],
)
def test_a_choice_that_has_left_a_template_is_a_warning_which_tune_mends(tmp_path, files, lost, event, path):
    root = machine(tmp_path, files)
    roots.tune(root)
    build(tmp_path, lost)
    if (tmp_path / TEMPLATE).exists():
        os.utime(tmp_path / TEMPLATE)
    record = audited(tmp_path)
    found = finding(record, ID)
    assert alarms(record) == {ID: "warning"}
    assert found["message"].startswith(event) and "from tsc to kvm-clock" in found["message"]
    assert f"/{path}" in found["evidence"]
    assert "hunter2" not in json.dumps(record)
    roots.tune(root)
    assert ID not in ids(tmp_path)


def test_settings_newer_than_the_template_count_at_the_next_kernel_update(tmp_path):
    roots.tune(machine(tmp_path, roots.RHEL_9))
    build(tmp_path, {SETTINGS: 'GRUB_CMDLINE_LINUX="nosmt"\n'})
    os.utime(tmp_path / TEMPLATE, (1000, 1000))
    assert finding(audited(tmp_path), ID)["message"].startswith("The next kernel update")


def test_without_a_template_the_running_command_line_counts(tmp_path):
    files = {name: text for name, text in roots.SYSTEMD_BOOTED.items() if name != TEMPLATE}
    machine(tmp_path, files, offered="tsc hpet", cmdline="clocksource=hpet")
    found = finding(audited(tmp_path), ID)
    assert "from tsc to hpet" in found["message"] and "/proc/cmdline" in found["evidence"]


def test_a_lost_argument_that_the_kernel_would_pick_anyway_is_only_information(tmp_path):
    machine(tmp_path, roots.debian("clocksource=tsc", settings=""), offered="tsc kvm-clock")
    assert finding(audited(tmp_path), ID)["severity"] == "info"


def test_nothing_is_said_where_the_unit_decides_or_the_settings_cannot_be_known(tmp_path):
    roots.tune(machine(tmp_path / "unit", roots.debian("clocksource=tsc", settings="")), method="unit")
    machine(tmp_path / "unknown", roots.debian("clocksource=tsc", settings='GRUB_CMDLINE_LINUX="$(cat /x)"\n'))
    machine(tmp_path / "broken", roots.debian("clocksource=tsc", settings='A="\n'))
    for folder in tmp_path.iterdir():
        assert audited(folder)["audit"]["next_boot"]["clocksource"] == "tsc"
        assert ID not in ids(folder)


def test_a_host_file_from_before_this_was_read_has_no_finding(tmp_path):
    machine(tmp_path, roots.debian("clocksource=tsc", settings=""))
    record = audited(tmp_path)
    assert finding(record, ID)
    del record["audit"]["next_boot"]["future"]
    assert ID not in [found["id"] for found in findings_for(record)]
