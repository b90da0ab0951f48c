import json
import tempfile

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.audit.setters import MAX_FILE_BYTES, find_setters
from hypothesis import given
from hypothesis import strategies as st

from tests.support.audits import alarms
from tests.support.boot_roots import Link, build
from tests.support.machines import audited

FILE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
WANTED = "etc/systemd/system/multi-user.target.wants/clock.service"
ENABLED = {WANTED: Link("/lib/systemd/system/clock.service")}
UNIT = "lib/systemd/system/clock.service"


def found(folder, files):
    return [tuple(setter.values()) for setter in find_setters(build(folder, files), [])]


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("etc/rc.local", f"echo hpet > {FILE}", "hpet"),
        ("etc/rc.d/rc.local", f"echo 'kvm-clock' | sudo tee -a \"{FILE}\" # not tsc", "kvm-clock"),
        ("etc/rc.local", f"echo tsc \\\n  >{FILE}", "tsc"),
        ("etc/rc.local", f'echo "$BEST" > {FILE}', None),
        ("etc/rc.local", f"echo hyperv_clocksource_tsc_page > {FILE}", "hyperv_clocksource_tsc_page"),
        ("etc/sysfs.conf", f"\ufeff{FILE[5:]} = acpi_pm\r\n", "acpi_pm"),
        ("etc/sysfs.d/clock.conf", f"{FILE[5:]}=tsc", "tsc"),
        ("etc/tmpfiles.d/clock.conf", f"w {FILE} - - - - tsc", "tsc"),
        ("etc/udev/rules.d/60-clock.rules", 'SUBSYSTEM=="clocksource", ATTR{current_clocksource}="tsc"', "tsc"),
        ("etc/cron.d/clock", f"@reboot root echo xen > {FILE}", "xen"),
    ],
)
def test_a_write_is_found(path, text, name, tmp_path):
    assert found(tmp_path, {path: text}) == [(f"/{path}", 1, name)]


@pytest.mark.parametrize(
    "text",
    [
        f"# echo hpet > {FILE}",
        f"cat {FILE} > /var/log/source",
        f"grep -q tsc {FILE} 2>/dev/null",
        f"current_clocksource=$(cat {FILE})",
        'ATTR{current_clocksource}=="tsc", RUN+="/bin/true"',
    ],
)
def test_a_comment_or_a_read_is_not_a_write(text, tmp_path):
    assert found(tmp_path, {"etc/rc.local": text}) == []


def test_a_unit_counts_only_if_it_is_enabled(tmp_path):
    text = f"[Service]\nExecStart=/bin/sh -c 'echo tsc > {FILE}'\n"
    assert found(tmp_path, {UNIT: text, "etc/systemd/system/idle.service": text}) == []
    assert found(tmp_path, ENABLED) == [(f"/{UNIT}", 2, "tsc")]


def test_the_script_of_a_unit_is_followed(tmp_path):
    script = f'#!/bin/bash\nTARGET="{FILE}"\n\necho tsc > "${{TARGET}}"\n'
    files = {**ENABLED, UNIT: "ExecStart=-/usr/bin/set-clock --now", "usr/bin/set-clock": script}
    assert found(tmp_path, files) == [("/usr/bin/set-clock", 4, "tsc")]


def test_only_the_active_tuned_profile_and_its_parents_count(tmp_path):
    files = {
        "etc/tuned/active_profile": "db\n",
        "etc/tuned/db/tuned.conf": "[main]\ninclude=base,db\n",
        "usr/lib/tuned/base/tuned.conf": f"[sysfs]\n{FILE}=tsc\n",
        "usr/lib/tuned/other/tuned.conf": "[bootloader]\ncmdline_x=clocksource=hpet\n",
    }
    assert found(tmp_path, files) == [("/usr/lib/tuned/base/tuned.conf", 2, "tsc")]


def test_odd_files_are_passed_over(tmp_path):
    files = {
        "etc/rc.local": Link("rc.local"),
        "etc/init.d/folder/x": "",
        "etc/init.d/big": "x" * (MAX_FILE_BYTES + 1),
        "etc/init.d/linked": Link("../sysfs.conf"),
        "etc/sysfs.conf": b"# r\xe9glage\n" + f"{FILE}=tsc".encode(),
    }
    assert found(tmp_path, files) == [("/etc/sysfs.conf", 2, "tsc")]


def test_a_rival_is_a_warning_and_no_secret_is_recorded(tmp_path):
    files = {"etc/rc.local": f"API=hunter2 curl -u me:hunter2 x && echo hpet > {FILE}"}
    log = ["Kernel command line: key=hunter2 Marking TSC unstable", "audit: hunter2"]
    record = audited(tmp_path, machine="metal", offered="tsc hpet", files=files, next="luks=hunter2", log=log)
    assert alarms(record) == {"other-setter": "warning", "next-boot-differs": "warning"}
    assert "hunter2" not in json.dumps(record)


@given(st.text(), st.sampled_from(["\n", "\r\n"]))
def test_any_text_before_a_write_leaves_it_found(text, newline):
    with tempfile.TemporaryDirectory() as folder:
        setters = found(folder, {"etc/rc.local": newline.join([text, ":", f"echo hpet > {FILE}", ""])})
    assert setters[-1] == ("/etc/rc.local", text.count("\n") + 3, "hpet")
