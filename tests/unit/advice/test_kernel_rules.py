"""What the kernel does with its clocksources, by its source in Linux 6.1 and 7.2."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.advise import advise
from ansible_collections.fleetclock.timers.plugins.module_utils.advice.situation import situation_of
from ansible_collections.fleetclock.timers.plugins.module_utils.audit import gather
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.checks import require_fit
from ansible_collections.fleetclock.timers.plugins.module_utils.switching.system import System
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import state

from tests.support.machines import audited, build_machine

DEMOTION = [
    "clocksource: timekeeping watchdog on CPU1: Marking clocksource 'tsc' as unstable because the skew is too large:",
    "tsc: Marking TSC unstable due to clocksource watchdog",
]
PERIODIC = "hpet acpi_pm refined-jiffies jiffies tsc"


def layout(sockets=None, nodes=None, kernel="6.1.0"):
    files = {f"sys/devices/system/cpu/cpu{n}/topology/physical_package_id": str(n) for n in range(sockets or 0)}
    return {**files, "proc/sys/kernel/osrelease": kernel, "sys/devices/system/node/online": nodes or ""}


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ({"cpu": "invariant"}, None),
        ({"cpu": "reliable"}, "tsc_reliable"),
        ({"cpu": "adjustable"}, "tsc_adjust"),
        ({"cpu": "adjustable", "files": layout(sockets=4, nodes="0-7")}, "tsc_adjust"),
        ({"cpu": "adjustable", "files": layout(sockets=8, nodes="0-1,4,6")}, "tsc_adjust"),
        ({"cpu": "adjustable", "files": layout(sockets=5, nodes="0-3,8")}, None),
        ({"cpu": "reliable", "files": layout(sockets=8, nodes="0-7")}, "tsc_reliable"),
        ({"cpu": "invariant", "cmdline": "tsc=nowatchdog"}, "tsc=nowatchdog"),
        ({"cpu": "adjustable", "cmdline": "tsc=watchdog", "files": layout(kernel="6.12.9")}, "tsc_adjust"),
        ({"cpu": "reliable", "cmdline": "tsc=watchdog", "files": layout(kernel="7.2.13-amd64")}, None),
        ({"cmdline": "tsc=watchdog tsc=nowatchdog", "files": layout(kernel="7.2.13-amd64")}, "tsc=nowatchdog"),
    ],
)
def test_tune_and_audit_say_when_the_kernel_does_not_watch_the_tsc(tmp_path, host, cause):
    record = audited(tmp_path, machine="metal", offered="tsc hpet", **host)
    warnings = require_fit(System(tmp_path), "tsc", force=False)
    found = [one for one in record["findings"] if one["id"] == "tsc-unwatched"]
    assert [cause in warning for warning in warnings] == [True] * bool(cause)
    assert [(one["severity"], cause in one["evidence"]) for one in found] == [("info", True)] * bool(cause)
    assert "no fault" not in advise(situation_of(record)).sentence


@pytest.mark.parametrize(
    ("offered", "log", "way_out"),
    [
        (PERIODIC, DEMOTION, "Tune to hpet by name"),
        (PERIODIC, [], "Tune to hpet by name"),
        # With high-resolution timers on and no other source fit for them, the kernel lists nothing at all.
        (" ", DEMOTION, "no other source"),
        (" ", None, "no other source"),
        ("jiffies tsc", DEMOTION, "no other source"),
    ],
)
def test_a_demoted_tsc_that_stays_in_use_is_critical_and_is_not_persisted(tmp_path, offered, log, way_out):
    record = audited(tmp_path, machine="metal", offered=offered, current="tsc", cmdline="clocksource=tsc", log=log)
    advice = advise(situation_of(record))
    assert (advice.action, advice.rule) == ("investigate", "tsc-lost")
    assert way_out in advice.sentence
    [found] = [one for one in record["findings"] if one["severity"] != "info"]
    assert (found["id"], found["severity"]) == ("tsc-unstable", "critical")
    assert "still runs on it" in found["message"]
    assert state({**record, "run": {}, "host": {**record["host"], "status": "ok"}})["fell_back"] == 1
    with pytest.raises(FleetclockError, match="marked tsc unstable"):
        require_fit(System(tmp_path), "tsc", force=True)


def test_a_tsc_listed_below_jiffies_is_refused_without_the_log_line(tmp_path):
    build_machine(tmp_path, "metal", PERIODIC)
    with pytest.raises(
        FleetclockError, match=r"marked tsc unstable.*offers: hpet, acpi_pm, refined-jiffies, jiffies\."
    ):
        require_fit(System(tmp_path), "tsc", force=True)


def test_the_journal_is_asked_why_a_listed_tsc_was_demoted(tmp_path, monkeypatch):
    monkeypatch.setattr(gather, "tsc_lines", lambda _root, ask_journal: DEMOTION if ask_journal else [])
    record = audited(tmp_path, machine="metal", offered=PERIODIC, files={"run/systemd/journal/socket": ""})
    assert situation_of(record).tsc_lost == "watchdog"


def test_jiffies_cannot_be_forced_on_a_kernel_with_high_resolution_timers(tmp_path):
    build_machine(tmp_path, "metal", "tsc hpet acpi_pm")
    with pytest.raises(FleetclockError, match=r"periodic tick.*clocksource_force cannot"):
        require_fit(System(tmp_path), "jiffies", force=True)


@pytest.mark.parametrize("name", ["hyperv_clocksource_msr", "hyperv_clocksource", "arch_mmio_counter", "pit", "hpet"])
def test_every_source_without_a_vdso_mode_is_slow_to_tune_and_to_the_alerts(tmp_path, name):
    record = audited(tmp_path, machine="none", offered=name, cpu="arm", path=None)
    assert "system call" in "".join(require_fit(System(tmp_path), name, force=False))
    assert state({**record, "run": {}, "host": {**record["host"], "status": "ok"}})["fell_back"] == 1
