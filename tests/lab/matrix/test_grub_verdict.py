"""The one file, copied to a booted kernel that really drops its TSC: alone, and in the DaemonSet's container."""

import json
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.c_program import build_standalone_watch

from tests.lab.matrix.test_grub_demotion import SET_HPET_BACK_ON, boot_watched
from tests.support import pod
from tests.support.audits import audit_of
from tests.support.fake_hosts import said, wait_until
from tests.support.influxdb import running_influxdb
from tests.support.lab import CLOCKSOURCE, send
from tests.support.playbooks import run_playbook
from tests.support.watch import CACHE, NEAR_MISSES, samples
from tests.support.watched_fleet import collect, firing_now

pytestmark = pytest.mark.slow
TEXTFILES = "/var/lib/prometheus/node-exporter"
ALONE, IN_POD = "/root/watch", f"{pod.RUNC} exec pod /watch"
CHECK = "mkdir -p /run/figures; /root/watch --textfile-dir /run/figures 2>/dev/null; cat /run/figures/fleetclock"


@pytest.fixture(scope="module", autouse=True)
def program(guest):
    path = build_standalone_watch(CACHE, "x86_64")
    send(guest, path, ALONE)
    return path


def verdict(guest, command):
    done = guest.run(f"{command} --verdict", check=False)
    print(done.stdout, done.stderr)
    return done.returncode, done.stdout


def pods_figures(guest):
    return samples(guest.run(f"cat {TEXTFILES}/fleetclock.prom", check=False).stdout)


def test_it_is_sound_on_tsc_and_names_the_cause_after_a_demotion(guest, inventory, program, tmp_path):
    boot_watched(guest)
    pod.unpack(guest, program, tmp_path)
    pod.start(guest, "pod")
    wait_until(lambda: pods_figures(guest), 60, 1)
    assert (pods_figures(guest)["watch_success"], pods_figures(guest)["clocksource_fell_back"]) == (1, 0)
    for command in (ALONE, IN_POD):
        status, text = verdict(guest, command)
        assert (status, text.splitlines()[0]) == (0, "sound: No fault was found on tsc.")
    assert guest.run("ls /var/lib/fleetclock-watch", check=False).returncode

    guest.run("python3 -", stdin=SET_HPET_BACK_ON.format(folder=CLOCKSOURCE, source="tsc", delay=0), timeout=300)

    for command in (ALONE, IN_POD):
        status, text = verdict(guest, command)
        assert (status, text.splitlines()[0]) == (
            1,
            "problem: The kernel has marked the TSC unstable, and runs on hpet.",
        )
        assert "Kernel:  clocksource: timekeeping watchdog" in text and "Path:    a system call" in text
        assert ("This is a container" in text) == (command == IN_POD)
    advice = json.loads(verdict(guest, f"{ALONE} --json")[1])["advice"]
    assert advice["sentence"] == " ".join(["Investigate.", *audit_of(inventory, tmp_path)["advice"]["reasons"]])
    wait_until(lambda: pods_figures(guest)["clocksource_fell_back"], 90, 3)
    assert pods_figures(guest)["tsc_lost_info"]["cause"] == "watchdog"
    guest.run(f"{pod.RUNC} kill pod TERM")
    wait_until(lambda: "stopped" in guest.run(f"{pod.RUNC} state pod").stdout, 20, 1)

    pod.start(guest, "bare", without=["SYSLOG"])
    status, text = verdict(guest, f"{pod.RUNC} exec bare /watch")
    assert status == 1 and "Unseen:  The kernel's log" in text and "Kernel:" not in text
    guest.run(f"{pod.RUNC} delete --force bare")


def test_with_the_clock_set_back_and_then_ahead_influxdbs_alerts_fire(guest, tmp_path):
    """The guest has lost its TSC in the test above."""
    wait_until(lambda: float(guest.run("cat /proc/uptime").stdout.split()[0]) > 120, 150, 3)
    guest.run("systemctl stop chrony")
    with running_influxdb(tmp_path) as influxdb:
        for error in (-3600, 86400):
            database = influxdb.new_database()
            collect(influxdb, database, guest.run(f"{CHECK}.influx").stdout)
            assert firing_now(influxdb, database) == ["fell-back"]

            guest.run(f"date --set=@{time.time() + error:.0f}")

            collect(influxdb, database, guest.run(f"{CHECK}.influx").stdout)
            assert firing_now(influxdb, database) == ["fell-back", "stepped"]
    guest.run(f"date --set=@{time.time():.0f}")


def test_near_misses_and_a_real_correction_are_warned_of(guest):
    before = samples(guest.run(f"{CHECK}.prom").stdout)
    # A real near miss cannot be had at will. The kernel stamps these lines as it would its own.
    guest.run('while read -r line; do echo "$line" >/dev/kmsg; done', stdin="\n".join([*NEAR_MISSES, ""]))
    # ADJ_FREQUENCY, and then `freq` in 65,536ths of a ppm.
    set_rate = "import ctypes; assert ctypes.CDLL(None).adjtimex((ctypes.c_long * 32)(2, 0, -450 * 65536)) >= 0"
    guest.run("systemctl stop chrony; python3 -", stdin=set_rate)

    after = samples(guest.run(f"{CHECK}.prom").stdout)

    assert [after[name] - before[name] for name in ("watchdog_retries_total", "watchdog_skips_total")] == [1, 4]
    assert after["clock_correction_ppm"] == -450
    assert verdict(guest, ALONE)[1].count("Warning:") == 2


def test_with_the_logs_device_switched_off_the_cause_is_still_named(guest, inventory):
    boot_watched(guest, "printk.devkmsg=off")
    assert "not permitted" in guest.run("head -n 1 /dev/kmsg", check=False).stderr

    guest.run("python3 -", stdin=SET_HPET_BACK_ON.format(folder=CLOCKSOURCE, source="tsc", delay=0), timeout=300)

    figures = samples(guest.run(f"{CHECK}.prom").stdout)
    assert (figures["watch_success"], figures["tsc_lost_info"]["cause"]) == (1, "watchdog")
    assert "unstable" in said(run_playbook("tune", "-i", inventory, clocksource_name="tsc")).partition('unstable: "')[2]


def disturbances(guest, command):
    """How often CPU 1 is interrupted by another, or its spinner is preempted, while the command runs 50 times."""
    count = """awk '/^ *(CAL|TLB|RES):/ { sum += $3 } /^nonvoluntary/ { sum += $2 } END { print sum }' \
        /proc/interrupts /proc/$(systemctl show -P MainPID spinner)/status"""
    before, after = guest.run(f"set -e; {count}; for run in $(seq 50); do {command}; done; {count}").stdout.split()
    print(f"{command}: {int(after) - int(before)} disturbances")
    return int(after) - int(before)


def test_an_isolated_cpu_is_not_disturbed_even_where_the_check_may_use_it(guest):
    boot_watched(guest, "tsc=nowatchdog isolcpus=1")
    guest.run(f"systemd-run --unit spinner taskset -c 1 sh -c 'while :; do :; done'; {CHECK}.prom")

    # The kernel's own workers make a few.
    assert disturbances(guest, f"taskset -c 0,1 {ALONE} --textfile-dir /run/figures") < 25
    assert disturbances(guest, "taskset -c 1 true") >= 50
