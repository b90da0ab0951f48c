import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel import log, ntp
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.judging import findings_for
from hypothesis import given
from hypothesis import strategies as st

from tests.support.boot_roots import build
from tests.support.sshd import script

TRACKING = "C0000201,192.0.2.1,3,1767225600.0,{},0.000001,0.00002,-17.250,0.001,0.02,0.0003,0.0002,64.2,{}"
LOST = TRACKING.format(0, "Not synchronised")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Puts a script on an otherwise empty PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def write(name, text):
        script(tmp_path / name, text)

    return write


@pytest.mark.parametrize(
    ("platform", "daemon", "kernel_offset", "tracking", "activity", "severity", "words"),
    [
        ("kvm", "chronyd", None, TRACKING.format(0.00002, "Normal"), "", None, ""),
        (
            "kvm",
            "chronyd",
            None,
            TRACKING.format(2.5, "Normal"),
            "",
            "warning",
            "-2.500000 s and the frequency at -17.2",
        ),
        ("kvm", "chronyd", None, LOST, "0,0,0,0,4", "warning", "chronyd runs, but is not synchronised"),
        ("kvm", "chronyd", None, LOST, "0,0,0,0,0", "info", "no time source configured"),
        ("bare-metal", "chronyd", None, LOST, "0,0,0,0,0", "warning", "no time source configured"),
        ("kvm", "chronyd", None, "506 Cannot talk to daemon", "", None, ""),
        ("kvm", "systemd-timesyn", None, "", "", "warning", "systemd-timesyncd runs"),
        ("bare-metal", "ntpd", 0.001, "", "", None, ""),
        ("bare-metal", "phc2sys", None, "", "", None, ""),
        ("bare-metal", "sshd", None, "", "", "warning", "No time daemon is visible"),
        ("kvm", "sshd", None, "", "", "info", "unless the machine beneath sets the time"),
    ],
)
def test_synchronisation(platform, daemon, kernel_offset, tracking, activity, severity, words, program, tmp_path):
    build(tmp_path, {"proc/7/comm": f"{daemon}\n"})
    program("chronyc", f'if [ "$3" = tracking ]; then echo {tracking}; else echo {activity}; fi')
    audit = {"kernel_log": [], "time": ntp.time_sync(Tree(tmp_path), ntp.KernelNtp(kernel_offset is not None, 0))}
    found = findings_for({"host": {"platform": platform}, "measurements": [], "audit": audit})
    assert [(one["id"], one["severity"]) for one in found] == ([("time-unsynchronised", severity)] if severity else [])
    assert words in "".join(text for one in found for text in one.values())


@pytest.mark.parametrize(("options", "synchronised"), [("-g", False), ("-gx", None), ("--slew", None)])
def test_an_ntpd_that_only_slews_is_not_judged_by_the_kernels_flag(options, synchronised, tmp_path):
    build(tmp_path, {"proc/7/comm": "ntpd\n", "proc/7/cmdline": f"/usr/sbin/ntpd\0{options}\0"})
    assert ntp.time_sync(Tree(tmp_path), ntp.KernelNtp(False, 0)) == {"daemon": "ntpd", "synchronised": synchronised}


@given(st.lists(st.sampled_from(["", "1.5", "nan", "inf", "-0", "x", "Normal"])).map(",".join))
def test_any_answer_from_chronyc_gives_finite_figures_or_nothing(text):
    tracking = ntp.parse_tracking(text)
    assert tracking is None or abs(tracking.offset_seconds) + abs(tracking.frequency_ppm) <= 3


def test_only_the_kernels_verdicts_are_quoted():
    verdicts = [
        "Clocksource tsc unstable (delta = -131624372 ns)",
        "clocksource: timekeeping watchdog on CPU5: Marking clocksource 'tsc' as unstable because the skew is too",
        "clocksource: Marking clocksource tsc unstable due to frequency skew",
        "tsc: Marking TSC unstable due to clocksource watchdog",
    ]
    others = [
        "clocksource: timekeeping watchdog on CPU2: hpet retried 2 times before success",
        "clocksource: timekeeping watchdog on CPU1: Marking clocksource 'hpet' as unstable",
        "[Firmware Bug]: TSC doesn't count with P0 frequency!",
        "sched_clock: Marking unstable (1, 2)<-(3, 4)",
    ]
    assert log.verdicts(others + verdicts * 1000) == verdicts


def test_the_journal_serves_where_the_ring_is_closed_or_has_wrapped(program, tmp_path):
    line = "tsc: Marking TSC unstable due to clocksource watchdog"
    assert log.tsc_lines(Tree(tmp_path), ask_journal=True) is None
    program("journalctl", f"echo 'usb: unstable link'; echo '{line}'")
    assert log.tsc_lines(Tree(tmp_path), ask_journal=True) == [line]
    build(tmp_path, {"dev/kmsg": "6,1,0,-;eth0: link up\n"})
    assert log.tsc_lines(Tree(tmp_path), ask_journal=True) == [line]
    assert log.tsc_lines(Tree(tmp_path), ask_journal=False) == []
