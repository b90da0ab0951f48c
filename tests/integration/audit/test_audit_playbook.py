import os

from tests.support.audits import alarms, audit_of
from tests.support.fake_hosts import FakeFleet, said
from tests.support.influxdb import running_influxdb
from tests.support.runs import host_files

SYSFS_CONF = "devices/system/clocksource/clocksource0/current_clocksource = hpet\n"


def test_this_machine_is_audited_over_the_default_inventory(tmp_path):
    record = audit_of("inventories/local", tmp_path)
    assert (record["run"]["kind"], record["measurements"]) == ("audit", [])
    assert record["audit"]["root"] == (os.geteuid() == 0)
    assert ("syscall-fallback" in alarms(record)) == (record["audit"]["path"] == "syscall")
    assert record["advice"]["action"] in ("keep", "switch", "investigate")


def test_a_fleet_is_reported_published_and_failed_by_severity(tmp_path):
    fleet = FakeFleet(tmp_path)
    well, slow = fleet.add("well"), fleet.add("slow")
    slow.source = "hpet"
    slow.write("etc/sysfs.conf", SYSFS_CONF)
    before = [host.files() for host in (well, slow)]
    settings = {
        "timer_results_dir": tmp_path / "runs",
        "timer_results_run_id": "one",
        "timer_results_fail_on": "warning",
    }
    with running_influxdb(tmp_path / "influx") as influxdb:
        bucket = settings["timer_results_influxdb_bucket"] = influxdb.new_database()
        done = fleet.run("audit", timer_results_influxdb_url=influxdb.url, **settings)
        published = influxdb.rows("SELECT advice_action, advice_rule FROM timer_host WHERE \"host\" = 'slow'", bucket)

    assert done.returncode == 2 and "fatal: [slow]" in done.stdout and "fatal: [well]" not in done.stdout
    assert "Someone chose hpet on purpose, in /etc/sysfs.conf." in said(done)
    assert "todo/investigate.txt slow: The host runs on hpet, although tsc is offered" in said(done)
    assert "slow-clocksource" in alarms(host_files(tmp_path / "runs/one")["slow"])
    assert "/etc/sysfs.conf also sets the clocksource, to hpet." in (tmp_path / "runs/one/report.html").read_text()
    assert [(row["advice_action"], row["advice_rule"]) for row in published] == [("investigate", "deliberate")]
    assert [host.files() for host in (well, slow)] == before
