import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import log
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sysfs import Choice, Sysfs

from tests.support.fake_hosts import CMDLINE


class Kernel(Sysfs):
    """Takes any name, and falls back on its best source, as Linux does."""

    override = None
    unusable = ()

    def _write(self, name):
        self.override = name or None
        usable = name in self.offered() and name not in self.unusable
        super()._write(name if usable else self.offered()[0])


@pytest.fixture
def kernel(host):
    return Kernel(host.root)


def test_a_name_that_is_not_offered_is_never_written(kernel):
    kernel.select("hpet")
    with pytest.raises(FleetclockError, match="It offers: tsc, kvm-clock, hpet, acpi_pm"):
        kernel.select("ts")
    assert (kernel.current(), kernel.override) == ("hpet", "hpet")


def test_a_write_that_did_not_take_is_noticed(kernel):
    kernel.unusable = ("hpet",)
    with pytest.raises(FleetclockError, match="asked for hpet, but runs tsc"):
        kernel.select("hpet")


@pytest.mark.parametrize(
    ("choice", "override"), [(Choice("tsc", False), None), (Choice("tsc", True), "tsc"), (Choice("hpet", True), "hpet")]
)
def test_restoring_pins_only_what_was_pinned(kernel, choice, override):
    kernel.select("acpi_pm")
    kernel.restore(choice)
    assert (kernel.current(), kernel.override) == (choice.name, override)


@pytest.mark.parametrize("pinned", [False, True])
def test_a_withdrawn_original_fails_loudly_and_leaves_the_best_that_remains(host, kernel, pinned):
    kernel.select("acpi_pm")
    host.offer("kvm-clock acpi_pm")
    with pytest.raises(FleetclockError, match="COULD NOT RESTORE tsc"):
        kernel.restore(Choice("tsc", pinned))
    assert (kernel.current(), kernel.override) == ("kvm-clock", None)


@pytest.mark.parametrize(
    ("argument", "running", "pinned"),
    [("", "tsc", False), ("", "hpet", True), ("clocksource=tsc", "tsc", True), ("clocksource=xen", "tsc", False)],
)
def test_whose_choice_the_source_was(host, system, argument, running, pinned):
    host.boot(f"{CMDLINE} {argument}")
    host.source = running
    assert system().choice() == Choice(running, pinned)


@pytest.mark.parametrize(
    ("line", "demoted"),
    [
        ("tsc: Marking TSC unstable due to clocksource watchdog", "tsc"),
        ("clocksource: timekeeping watchdog on CPU1: Marking clocksource 'tsc' as unstable because the skew", "tsc"),
        ("clocksource: Marking clocksource tsc unstable due to frequency skew", "tsc"),
        ("Clocksource tsc unstable (delta = 4398046511104 ns)", "tsc"),
        ("clocksource: timekeeping watchdog on CPU0: Marking clocksource 'kvm-clock' as unstable", "kvm-clock"),
        ("clocksource: timekeeping watchdog on CPU2: hpet retried 2 times before success", None),
        ("Unstable clock detected, switching default tracing clock", None),
    ],
)
def test_demotions_are_matched_by_whole_name(host, line, demoted):
    host.write("dev/kmsg", f"6,1,0,-;Linux version 6.1\n4,2,99,-;{line}\n")
    names = ("tsc", "kvm-clock", "hpet", "hyperv_clocksource_tsc_page")
    found = {name: quoted for name in names if (quoted := log.demotion(host.root, name))}
    assert found == ({demoted: line} if demoted else {})
