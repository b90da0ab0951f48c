"""The watch on a booted kernel that really drops its TSC, seen through Debian's node_exporter and Prometheus."""

import shutil
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime

import pytest

from tests.lab.matrix.test_grub_demotion import SET_HPET_BACK_ON, boot_watched
from tests.support.audits import audit_of, finding
from tests.support.fake_hosts import said, wait_until
from tests.support.lab import CLOCKSOURCE, send, send_package
from tests.support.playbooks import run_playbook
from tests.support.prometheus import RULES, running_prometheus
from tests.support.sshd import free_port
from tests.support.tuning import succeed
from tests.support.watch import samples

pytestmark = pytest.mark.slow
FOLDER = "/var/lib/prometheus/node-exporter"
ODD_FOLDER = '/srv/my 100% "odd" $HOME\'s'
TRACES = (
    "find /etc /usr/local /srv /var/lib -xdev '(' -path '*fleetclock*' -o -path '*prometheus*' -o -path '/srv/*' ')'"
)


def figures(guest, folder=FOLDER):
    return samples(guest.run('cat "$(cat)/fleetclock.prom"', stdin=folder, check=False).stdout)


@contextmanager
def scraped(guest, folder):
    send(guest, shutil.which("prometheus-node-exporter"), "/run/prometheus-node-exporter")
    guest.run("cp /run/prometheus-node-exporter /usr/bin")
    only_ours = "--collector.disable-defaults --collector.textfile --web.listen-address=127.0.0.1:9100"
    guest.run(f"systemd-run --uid=nobody prometheus-node-exporter {only_ours}")
    port = free_port()
    forward = guest.ssh_command("-N", "-o", "ControlPath=none", "-L", f"127.0.0.1:{port}:127.0.0.1:9100")
    configuration = {
        "global": {"scrape_interval": "15s", "evaluation_interval": "15s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}],
    }
    with subprocess.Popen(forward, stdin=subprocess.DEVNULL) as tunnel:
        try:
            with running_prometheus(folder, configuration) as prometheus:
                wait_until(lambda: prometheus.api("query", query="fleetclock_watch_success == 1")["result"], 120, 1)
                yield prometheus
        finally:
            tunnel.kill()


def firing(prometheus):
    return [alert["labels"]["alertname"] for alert in prometheus.api("alerts")["alerts"] if alert["state"] == "firing"]


def test_a_real_demotion_fires_the_alert_and_audit_says_when(guest, inventory, tmp_path):
    before = guest.run(TRACES).stdout
    assert "+DeviceAllow=/dev/kmsg r" in succeed("watch", inventory, "--check", "--diff").stdout
    assert guest.run(TRACES).stdout == before
    succeed("watch", inventory)
    assert "changed=0" in succeed("watch", inventory).stdout

    boot_watched(guest)
    booted = float(guest.run("date +%s").stdout)
    wait_until(lambda: figures(guest)["watch_last_success_timestamp_seconds"] > booted - 15, 120, 3)
    with scraped(guest, tmp_path / "prometheus") as prometheus:
        assert (figures(guest)["clocksource_info"]["current"], firing(prometheus)) == ("tsc", [])
        assert guest.run("journalctl -qb -u fleetclock-watch.service").stdout == ""

        guest.run("python3 -", stdin=SET_HPET_BACK_ON.format(folder=CLOCKSOURCE, source="tsc", delay=0), timeout=300)
        struck, struck_there = time.monotonic(), float(guest.run("date +%s").stdout)
        wait_until(lambda: firing(prometheus), 180, 1)
        print(f"The alert fired {time.monotonic() - struck:.0f} s after the demotion.")
        assert firing(prometheus) == ["FleetclockFellBack"]

    seen = figures(guest)
    assert (seen["clocksource_info"]["current"], seen["clock_read_enters_kernel"]) == ("hpet", 1)
    assert "timekeeping watchdog" in seen["clocksource_last_change_info"]["reason"]
    assert "changed from tsc to hpet" in guest.run("journalctl -qb -t fleetclock-watch").stdout
    watched = audit_of(inventory, tmp_path)

    # Setting the clock in the first two minutes of a boot is no step.
    wait_until(lambda: float(guest.run("cat /proc/uptime").stdout.split()[0]) > 120, 150, 3)
    guest.run(
        "systemctl start fleetclock-watch.service; date -s '+30 seconds'; systemctl start fleetclock-watch.service"
    )
    assert figures(guest)["clock_last_step_seconds"] == pytest.approx(30, abs=2)
    succeed("watch", inventory, timer_watch_state="absent")
    assert guest.run(TRACES).stdout.replace("/usr/bin/prometheus-node-exporter\n", "") == before
    assert "fleetclock" not in guest.run("systemctl list-units --all").stdout

    for record, by in ((watched, "watch"), (audit_of(inventory, tmp_path), "journal")):
        moment = record["audit"]["tsc_lost_at"]
        error = datetime.fromisoformat(moment["time"]).timestamp() - struck_there
        print(f"By the {by}, audit's time is {error:+.0f} s from when the strike returned.")
        assert (moment["by"], abs(error) < 60) == (by, True)
        assert moment["time"] in finding(record, "tsc-unstable")["evidence"]


def test_its_sandbox_takes_an_odd_folder_and_a_check_that_fails_fails_the_playbook(guest, inventory):
    guest.run("systemd-run bash -c 'exec -a node_exporter sleep 600'")
    done = succeed("watch", inventory, timer_watch_textfile_dir=ODD_FOLDER)
    assert figures(guest, ODD_FOLDER)["watch_success"] == 1
    assert "The running node_exporter does not read" in said(done)

    guest.run("mkdir /srv/full; mount -t tmpfs -o size=16k none /srv/full; cat /dev/zero >/srv/full/filler; true")
    refused = run_playbook("watch", "-i", inventory, timer_watch_textfile_dir="/srv/full")

    assert refused.returncode == 2 and "No space left on device" in said(refused)
    wait_until(lambda: "No space left" in guest.run("journalctl -qb -t fleetclock-watch").stdout, 30, 2)
    assert figures(guest, ODD_FOLDER) == figures(guest, "/srv/full") == {}
    guest.run("umount /srv/full; rmdir /srv/full")
    succeed("watch", inventory, timer_watch_state="absent")
    assert "fleetclock" not in guest.run("systemctl list-units --all").stdout


def test_without_systemd_debians_cron_runs_it(guest, inventory, tmp_path):
    send_package(guest, "cron", tmp_path)
    guest.run("mkdir -p /etc/cron.d /var/spool/cron/crontabs")
    guest.run("systemd-run /opt/cron/usr/sbin/cron -f; mv /run/systemd/system /run/systemd/aside")

    succeed("watch", inventory, timer_watch_textfile_dir=ODD_FOLDER)

    first = figures(guest, ODD_FOLDER)["watch_last_success_timestamp_seconds"]
    wait_until(lambda: figures(guest, ODD_FOLDER)["watch_last_success_timestamp_seconds"] > first, 150, 3)
    succeed("watch", inventory, timer_watch_state="absent")
    assert guest.run(TRACES).stdout == ""
