import json
import tempfile

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.audit.setters import MAX_FILE_BYTES, find_setters
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import Root
from hypothesis import given
from hypothesis import strategies as st

from tests.support.audits import alarms
from tests.support.boot_roots import Link, build
from tests.support.machines import audited, through_shell

FILE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
WANTED = "etc/systemd/system/multi-user.target.wants/clock.service"
ENABLED = {WANTED: Link("/lib/systemd/system/clock.service")}
UNIT = "lib/systemd/system/clock.service"


def found(folder, files):
    setters = find_setters(build(folder, files), [])
    assert find_setters(Root(folder, machine=through_shell(folder)), []) == setters
    return [tuple(setter.values()) for setter in setters]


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
        ("etc/rc.local", f"echo tsc | dd of={FILE}", "tsc"),
        ("etc/rc.local", f"cp /etc/wanted {FILE}", None),
        ("etc/cron.hourly/clock", f"python3 -c \"open('{FILE}', 'w').write('tsc')\"", "tsc"),
        ("usr/lib/tmpfiles.d/clock.conf", f"w {FILE} - - - - tsc", "tsc"),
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
        f"cp {FILE} /var/log/source",
        f"dd if={FILE} of=/var/log/source",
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


ON_XEN = {"machine": "ec2-xen", "offered": "xen tsc hpet", "current": "tsc"}


@pytest.mark.parametrize("how", ["file", "truncate", "append"])
@pytest.mark.parametrize("says", ["ExecStart=/bin/echo tsc", "StandardInputText=tsc\nExecStart=/bin/cat"])
def test_a_unit_can_write_by_its_standard_output(tmp_path, how, says):
    files = {**ENABLED, UNIT: f"[Service]\nDescription=Not xen\nStandardOutput={how}:{FILE}\n{says}"}

    record = audited(tmp_path, **ON_XEN, files=files)

    assert record["audit"]["setters"] == [{"path": f"/{UNIT}", "line": 3, "clocksource": "tsc"}]
    assert alarms(record) == {}


def test_a_unit_that_the_vendor_enables_counts_unless_it_is_masked(tmp_path):
    files = {
        "usr/lib/systemd/system/sysinit.target.wants/clock.service": Link("../clock.service"),
        "usr/lib/systemd/system/clock.service": "ExecStart=/usr/libexec/pick-clock",
        "usr/libexec/pick-clock": f"#!/bin/sh\necho tsc >{FILE}",
    }
    assert found(tmp_path, files) == [("/usr/libexec/pick-clock", 2, "tsc")]
    assert found(tmp_path, {"etc/systemd/system/clock.service": Link("/dev/null")}) == []


@pytest.mark.parametrize(
    "script",
    [
        "case $(virt) in\n kvm) echo kvm-clock >{0};;\n metal) echo hpet >{0};;\n xen) echo tsc >{0};;\nesac",
        "if old; then\n echo xen >{0}\nelse\n echo tsc >{0}\nfi",
        "if old; then echo xen >{0}; fi\necho tsc >{0}",
        "grep -q xen /sys/hypervisor/type && echo tsc >{0}",
    ],
)
def test_a_branch_that_did_not_run_raises_no_alarm(tmp_path, script):
    record = audited(tmp_path, **ON_XEN, files={"etc/rc.local": script.format(FILE)})

    assert (alarms(record), record["advice"]["action"]) == ({}, "keep")
    assert [one["message"] for one in record["findings"] if one["id"] == "other-setter"] == [
        "/etc/rc.local also sets the clocksource, to tsc."
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"etc/rc.local": f"[ -e /proc/xen ] || exit 0\necho hpet >{FILE}"},
        {**ENABLED, UNIT: "ConditionVirtualization=xen\nExecStart=/opt/pick.sh", "opt/pick.sh": f"echo hpet >{FILE}"},
    ],
)
def test_a_condition_is_doubted_only_where_the_host_was_switched_since_its_boot(tmp_path, files):
    host = {"machine": "metal", "offered": "tsc hpet", "files": files}

    assert alarms(audited(tmp_path / "as-booted", **host)) == {}
    assert "other-setter" in alarms(audited(tmp_path / "switched", **host, next="clocksource=tsc"))


def test_a_write_after_a_branch_has_ended_is_sure_to_run(tmp_path):
    text = f"if a; then\n b\nfi\ncase c in d) e;; esac\necho hpet >{FILE}"

    assert found(tmp_path, {"etc/rc.local": text}) == [("/etc/rc.local", 5, "hpet")]
