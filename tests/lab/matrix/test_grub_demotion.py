"""The kernel's watchdog really drops the TSC, because the HPET that it is held against loses 0.2 s."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.audits import alarms, audit_of, finding
from tests.support.fake_hosts import said, wait_until
from tests.support.lab import CLOCKSOURCE, current_source, offered_sources
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files
from tests.support.tuning import SMOKE, boot_files, succeed

pytestmark = pytest.mark.slow
# With two workers on an emulated TSC, the watchdog drops it unasked.
ONE_WORKER = {**SMOKE, "timer_bench_max_workers": 1}
# It waits in the guest, so that it strikes without delay. The HPET is set back, and not left stopped for a while:
# a kernel that fell back to it meanwhile would freeze.
SET_HPET_BACK_ON = """
import ctypes, mmap, os, pathlib, subprocess, time
registers = mmap.mmap(os.open("/dev/mem", os.O_RDWR | os.O_SYNC), 4096, offset=0xFED00000)
femtoseconds, enabled, low, high = (ctypes.c_uint32.from_buffer(registers, at) for at in (0x4, 0x10, 0xF0, 0xF4))
def sources(which):
    return pathlib.Path("{folder}", which + "_clocksource").read_text().split()
while sources("current") != ["{source}"]:
    if "tsc" not in sources("available"):
        raise SystemExit("The kernel dropped the TSC unasked. Try again when the machine is less busy.")
    time.sleep(0.1)
time.sleep({delay})
# The watchdog skips a check that comes late.
while sources("available")[0] == "tsc":
    if b"clock-skew test skipped" in subprocess.check_output("dmesg"):
        raise SystemExit("The watchdog is resting for five minutes. Try again when the machine is less busy.")
    enabled.value &= ~1
    high.value, low.value = divmod((high.value << 32) + low.value - int(0.2e15 / femtoseconds.value), 1 << 32)
    enabled.value |= 1
    time.sleep(3)
"""


def boot_watched(guest, arguments=""):
    guest.run(
        f"cp -n /boot/grub/grub.cfg /root; sed 's/tsc=nowatchdog/{arguments}/' /root/grub.cfg >/boot/grub/grub.cfg"
    )
    # On a busy machine the watchdog may strike unasked during the boot.
    for _attempt in range(3):
        guest.reboot()
        if "unstable" not in guest.run("dmesg").stdout:
            return
    pytest.fail("The kernel dropped the TSC in three boots running. Try again when the machine is less busy.")


def demoted_during(guest, source, delay, playbook, inventory, **variables):
    """Runs the playbook, and has the TSC dropped `delay` seconds after the guest has moved to `source`."""
    script = SET_HPET_BACK_ON.format(folder=CLOCKSOURCE, source=source, delay=delay)
    with ThreadPoolExecutor() as pool:
        strike = pool.submit(guest.run, "python3 -", stdin=script, timeout=300)
        result = run_playbook(playbook, "-i", inventory, **variables)
        print(result.stdout, guest.run("dmesg | tail -n 20").stdout)
        strike.result()
    wait_until(lambda: "tsc" not in offered_sources(guest), pause=1)
    return result


def test_tune_warns_of_a_watchdog_that_is_off_and_cannot_force_jiffies(inventory):
    assert "would not notice a faulty TSC" in said(succeed("tune", inventory, "--check", clocksource_name="tsc"))

    refused = run_playbook("tune", "-i", inventory, clocksource_name="jiffies", clocksource_force=True)
    assert refused.returncode == 2
    assert "Only a kernel with a periodic tick" in said(refused)


def test_tune_warns_of_a_watchdog_that_rests_during_the_soak(guest, inventory):
    guest.run(f"echo acpi_pm > {CLOCKSOURCE}/current_clocksource")
    # A real skip cannot be had at will. The kernel stamps this line as it would its own.
    guest.run("echo 'clocksource: wd-tsc-wd read-back delay of 181880ns, clock-skew test skipped!' >/dev/kmsg")

    result = succeed("tune", inventory, clocksource_name="tsc", clocksource_persist="none", clocksource_soak_seconds=2)

    assert "may not have checked tsc during the soak" in said(result)
    succeed("revert", inventory)


def test_in_the_soak_it_persists_nothing_and_audit_and_tune_then_name_it(guest, host, inventory, tmp_path):
    boot_watched(guest)
    guest.run(f"echo acpi_pm > {CLOCKSOURCE}/current_clocksource")
    files = boot_files(host)

    result = demoted_during(guest, "tsc", 15, "tune", inventory, clocksource_name="tsc", clocksource_soak_seconds=90)

    assert result.returncode == 2
    assert "unstable" in said(result).partition("The kernel logged")[2]
    assert (current_source(guest), boot_files(host)) == ("acpi_pm", files)

    record = audit_of(inventory, tmp_path)
    assert "Marking TSC unstable due to clocksource watchdog" in str(finding(record, "tsc-unstable")["evidence"])
    assert re.search(r"cs_nsec: -?\d+", finding(record, "tsc-unstable")["evidence"])
    assert (record["advice"]["action"], record["advice"]["rule"]) == ("investigate", "tsc-lost")

    refused = run_playbook("tune", "-i", inventory, clocksource_name="tsc")
    assert refused.returncode == 2
    assert "unstable" in said(refused)
    assert (current_source(guest), boot_files(host)) == ("acpi_pm", files)


def test_while_compare_measures_the_tsc_it_records_no_figure_as_the_tscs(guest, inventory, tmp_path):
    boot_watched(guest)
    guest.run(f"echo acpi_pm > {CLOCKSOURCE}/current_clocksource")

    variables = {**SMOKE, "timer_results_dir": tmp_path, "clocksource_compare": ["tsc"]}
    result = demoted_during(guest, "tsc", 0, "compare", inventory, **variables)

    assert "unstable" in said(result)
    assert current_source(guest) == "acpi_pm"
    assert "tsc" not in {row["clocksource"] for row in host_files(tmp_path / "run")["grub"]["measurements"]}


def test_while_compare_is_away_from_the_tsc_it_says_that_there_is_no_way_back(guest, inventory, tmp_path):
    boot_watched(guest)
    guest.run(f"echo tsc > {CLOCKSOURCE}/current_clocksource")

    variables = {**ONE_WORKER, "timer_results_dir": tmp_path, "clocksource_compare": ["acpi_pm"]}
    result = demoted_during(guest, "acpi_pm", 0, "compare", inventory, **variables)

    assert result.returncode == 2
    assert "unstable" in said(result)
    # The kernel has its choice back, and is not left on the source under test.
    assert current_source(guest) in {"hpet", "kvm-clock"}


def test_with_a_periodic_tick_the_dropped_tsc_stays_in_use_and_is_still_named(guest, inventory, tmp_path):
    boot_watched(guest, "nohz=off highres=off clocksource=tsc printk.devkmsg=on")
    guest.run("python3 -", stdin=SET_HPET_BACK_ON.format(folder=CLOCKSOURCE, source="tsc", delay=0))
    wait_until(lambda: guest.run(f"cat {CLOCKSOURCE}/available_clocksource").stdout.split()[-1] == "tsc", pause=1)
    assert current_source(guest) == "tsc"
    assert "jiffies" in offered_sources(guest)

    record = audit_of(inventory, tmp_path)
    assert "tsc-unstable" in alarms(record)
    assert record["advice"]["action"] != "keep"

    guest.run("for line in $(seq 600); do printf '<7>%0900d\\n' $line >/dev/kmsg; done")
    assert "unstable" not in guest.run("dmesg").stdout
    refused = run_playbook("tune", "-i", inventory, clocksource_name="tsc")
    assert refused.returncode == 2
    assert "as its list of sources shows" in said(refused)
    assert "The host still runs on it" in said(refused)
