"""One guest goes through these in order, since each boot is dear."""

import json

import pytest

from tests.support.audits import alarms, audit_of, finding
from tests.support.fake_hosts import said
from tests.support.lab import CLOCKSOURCE, current_source
from tests.support.playbooks import run_playbook
from tests.support.tuning import succeed

pytestmark = pytest.mark.slow
ADD_ARGUMENT = r"sed -i 's/^\s*linux\s.*/& {}/' /boot/grub/grub.cfg"
STRAY_SETTING = "/etc/default/grub.d/50-stray.cfg"
STATE = "find /etc /boot /var/lib -type f -newer /run/before-audit"


def test_a_healthy_guest_raises_no_warning_and_is_not_changed(guest, inventory, tmp_path):
    guest.run("touch /run/before-audit")
    record = audit_of(inventory, tmp_path, timer_results_fail_on="warning")
    assert alarms(record) == {}
    assert (record["audit"]["path"], record["audit"]["next_boot"]["problem"]) == ("vdso", None)
    assert record["audit"]["time"]["daemon"] == "chronyd"
    assert "frequency_ppm" in record["audit"]["time"]
    assert (record["advice"]["action"], record["advice"]["clocksource"]) == ("keep", "tsc")
    assert guest.run(STATE).stdout == ""


def test_a_guest_on_hpet_is_found_without_root_and_auto_repairs_it(guest, inventory, tmp_path):
    guest.run(f"echo hpet > {CLOCKSOURCE}/current_clocksource")
    record = audit_of(inventory, tmp_path, ansible_user="operator1")
    assert {"slow-clocksource", "syscall-fallback"} <= set(alarms(record))
    assert (record["advice"]["action"], record["advice"]["clocksource"]) == ("switch", "tsc")
    gaps = finding(record, "audit-incomplete")
    assert "the kernel's log" in gaps["message"] and "--become" in gaps["fix"]

    variables = {"clocksource_name": "auto", "clocksource_persist": "none", "clocksource_soak_seconds": 2}
    tuned = run_playbook("tune", "-i", inventory, **variables)
    assert tuned.returncode == 0, tuned.stdout
    assert current_source(guest) == "tsc"


def test_a_guest_whose_next_boot_differs_is_found(guest, inventory, tmp_path):
    guest.run("cp /boot/grub/grub.cfg /run/menu; " + ADD_ARGUMENT.format("clocksource=acpi_pm"))
    record = audit_of(inventory, tmp_path)
    guest.run("cp /run/menu /boot/grub/grub.cfg")
    assert alarms(record) == {"next-boot-differs": "warning", "next-kernel-differs": "warning"}
    # Only the menu was edited, and a kernel update writes it anew.
    assert "from acpi_pm to tsc" in finding(record, "next-kernel-differs")["message"]
    assert "from tsc to acpi_pm" in finding(record, "next-boot-differs")["message"]


def test_the_list_and_auto_keep_a_source_that_a_kernel_update_would_lose(guest, inventory, tmp_path):
    guest.run(f"""echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX clocksource=acpi_pm"' > {STRAY_SETTING}""")
    found = run_playbook("audit", "-i", inventory, timer_results_dir=tmp_path, timer_results_run_id="run")
    assert "The next kernel update will change the clocksource at boot from tsc to acpi_pm" in said(found)

    succeed("tune", inventory, "--limit", f"@{tmp_path}/run/todo/tune.txt", clocksource_name="auto")
    guest.run("update-grub; sync")
    guest.reboot()
    assert (current_source(guest), alarms(audit_of(inventory, tmp_path))) == ("tsc", {})
    succeed("revert", inventory)
    guest.run(f"rm {STRAY_SETTING}; update-grub; sync")


def test_qualify_gives_a_verdict(guest, inventory, tmp_path):
    boot = guest.boot_id()
    variables = {"timer_bench_profile": "smoke", "timer_bench_languages": ["c"], "timer_results_dir": tmp_path / "runs"}
    incumbent = run_playbook("benchmark", "-i", inventory, timer_results_instance_type="old", **variables)
    assert incumbent.returncode == 0, incumbent.stdout
    variables.update(clocksource_reboot=True, clocksource_incumbent_type="old", timer_results_run_id="trial")
    done = run_playbook("qualify", "-i", inventory, timer_results_instance_type="new", timeout=1200, **variables)
    print(done.stdout)

    (entry,) = json.loads((tmp_path / "runs/trial/qualification.json").read_text())["types"]
    record = json.loads((tmp_path / "runs/trial/hosts/grub.json").read_text())
    assert (entry["instance_type"], entry["bake"]) == ("new", "tsc")
    # Emulated figures are weak, and must never pass for hardware's.
    assert entry["verdict"] == ("inconclusive" if record["host"]["emulated"] else "pass")
    in_use = record["host"]["clocksource"]["current"]
    assert {row["clocksource"] for row in record["measurements"]} == {"tsc", in_use}
    assert "acpi_pm" in [skip["what"] for skip in record["skipped"]]
    assert "clocksource_name=tsc" in (tmp_path / "runs/trial/report.html").read_text()
    assert done.returncode == 0
    assert guest.boot_id() != boot and current_source(guest) == "tsc"


def test_a_guest_booted_with_an_unstable_tsc_is_found(guest, inventory, tmp_path):
    guest.run(ADD_ARGUMENT.format("tsc=unstable") + "; sync")
    guest.reboot()
    record = audit_of(inventory, tmp_path)
    assert "Marking TSC unstable due to boot parameter" in finding(record, "tsc-unstable")["evidence"]
    assert any(found["message"].startswith("tsc=unstable keeps") for found in record["findings"])
    if record["host"]["emulated"]:
        assert set(alarms(record)) == {"tsc-unstable", "kernel-argument", "syscall-fallback"}
        assert record["advice"]["action"] == "investigate"
