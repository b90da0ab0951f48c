"""Tunes and reverts on the dashboards. The story has every outcome that must leave them as they were."""

from datetime import datetime, timedelta, timezone

from ansible_collections.fleetclock.timers.plugins.plugin_utils.live_run.closing import close_change

from tests.integration.influx.story import TUNE_DAY, milliseconds
from tests.support.changes import write_change_run
from tests.support.grafana import Grafana
from tests.support.influxdb import publish_folder
from tests.support.synthetic import FIRST_RUN, Host, write_run

MARK = "Tuned or reverted"


def test_only_hosts_that_were_altered_are_marked(grafana):
    for name in ("host-detail", "regression-review", "workloads"):
        [mark] = grafana.open(name, host="fallen").rows(MARK)
        assert (mark["Time"], mark["text"]) == (milliseconds(TUNE_DAY), "tune: hpet (boot settings only)")
    others = ["steady", "slowed", "mended", "noisy", "reimaged"]
    assert grafana.open("regression-review", host=others).rows(MARK) == []


def test_a_filed_change_is_marked_and_moves_the_host_to_its_new_source(influxdb, database, tmp_path):
    now, name = datetime.now(timezone.utc), 'db "1", a=b'
    write_run(tmp_path, [Host(name, clocksource="hpet")], day=(now - FIRST_RUN).days - 1)
    publish_folder(tmp_path, influxdb.url, database)
    grafana = Grafana(influxdb, database, now + timedelta(hours=1))
    settings = {"timer_results_influxdb_url": influxdb.url, "timer_results_influxdb_bucket": database}

    def seen_after(kind, **change):
        close_change(write_change_run(tmp_path, {name: change}, kind), settings.get)
        [host] = grafana.open("fleet-overview").rows("All hosts")
        marks = sorted((mark["text"], mark["tags"]) for mark in grafana.open("host-detail", host=name).rows(MARK))
        return host["clocksource_current"], list(grafana.firing("fleetclock-fallback")), marks

    tuned, reverted = ("tune: hpet → tsc", name), ("revert: tsc → hpet", name)
    assert seen_after("tune", before="hpet", note='a "b"\nc,d=e') == ("tsc", [], [tuned])
    assert seen_after("revert", before="tsc", after="hpet") == ("hpet", [name], [reverted, tuned])

    points = influxdb.rows("SELECT * FROM timer_change", database)
    assert {key: points[0][key] for key in ("host", "outcome", "soak_seconds", "drained", "note")} == {
        "host": name,
        "outcome": "changed",
        "soak_seconds": 10,
        "drained": False,
        "note": 'a "b"\nc,d=e',
    }
    assert publish_folder(tmp_path, influxdb.url, database).problems == []
    assert influxdb.rows("SELECT * FROM timer_change", database) == points


def test_a_host_that_failed_on_another_source_is_marked(influxdb, database, tmp_path):
    write_change_run(tmp_path, {"db": {"outcome": "failed", "note": "The rollback failed."}})
    publish_folder(tmp_path, influxdb.url, database)
    grafana = Grafana(influxdb, database, datetime.now(timezone.utc) + timedelta(hours=1))
    assert [mark["text"] for mark in grafana.open("regression-review").rows(MARK)] == ["tune failed: xen → tsc"]
