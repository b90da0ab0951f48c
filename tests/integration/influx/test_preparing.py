"""Database, retention and users: on a real 1.x, and as the manuals of 2.x and 3.x describe the requests."""

import json

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.api import Api
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.preparing import set_up
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server

from tests.support.influxdb import InfluxDB, QueryError, free_port, running_influxdb, scripted_server

AWKWARD = 'it\'s "a\\" $é'


def prepare(url, bucket="timers", *, days=None, users=(), dry_run=False, **login):
    api = Api(Server(url, bucket, **login))
    return set_up(api, retention_days=days, users=users, wait_seconds=0, dry_run=dry_run)


def test_a_new_server_gets_its_administrator_and_users_once(tmp_path):
    reader = {"name": 'gra"fana', "password": AWKWARD, "privilege": "read"}
    options = {"bucket": 'my "timers"', "username": "admin", "password": AWKWARD, "users": [reader]}
    with running_influxdb(tmp_path, INFLUXDB_HTTP_AUTH_ENABLED="true") as server:
        assert prepare(server.url, dry_run=True, **options)[0] == "create the administrator admin"
        assert len(prepare(server.url, **options)) == 4
        assert prepare(server.url, **options) == []

        reader["password"] = "another"
        assert prepare(server.url, **options) == ['set the password of gra"fana']
        as_reader = InfluxDB(server.url, 'gra"fana:another')
        assert as_reader.rows("SHOW DATABASES") == [{"name": 'my "timers"'}]
        with pytest.raises(QueryError, match="not authorized"):
            as_reader.rows("DROP MEASUREMENT timer_call", 'my "timers"')
        with pytest.raises(FleetclockError, match=r"401.*credentials"):
            prepare(server.url, **{**options, "password": "wrong"})
        with pytest.raises(FleetclockError, match="three different names"):
            prepare(server.url, **{**options, "users": [{**reader, "name": "admin"}]})


def test_a_retention_that_exists_changes_only_when_asked(influxdb, database):
    def kept():
        return influxdb.rows(f"SHOW RETENTION POLICIES ON {database}")[0]["duration"]

    assert (prepare(influxdb.url, database), kept()) == ([], "0s")
    assert (prepare(influxdb.url, database, days=10, dry_run=True), kept()) == (["keep results for 10 days"], "0s")
    assert (prepare(influxdb.url, database, days=10), kept()) == (["keep results for 10 days"], "240h0m0s")
    assert prepare(influxdb.url, database, days=10) == []
    assert (prepare(influxdb.url, database, days=0), kept()) == (["keep results for ever"], "0s")
    with pytest.raises(FleetclockError, match="from 0"):
        prepare(influxdb.url, database, days=-1)


def test_a_server_that_is_down_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(FleetclockError, match=f"Cannot reach InfluxDB at {url}: .*refused"):
        prepare(url)


def writes_to(version, answers, **options):
    def answer(request):
        if request.path == "/ping":
            return 204, "", {"X-Influxdb-Version": version}
        assert request.headers["Authorization"] == "Token t0ken"
        return answers[request.path] if request.method == "GET" else (200, "")

    with scripted_server(answer) as (url, requests):
        prepare(url, token="t0ken", **options)
    return [(each.method, each.path, json.loads(each.body)) for each in requests if each.method != "GET"]


def test_2x():
    rules = [{"type": "expire", "everySeconds": 30 * 86400}]
    org = {"/api/v2/orgs": (200, {"orgs": [{"id": "0a"}]})}
    absent = {**org, "/api/v2/buckets": (404, {"code": "not found", "message": 'bucket "timers" not found'})}
    present = {**org, "/api/v2/buckets": (200, {"buckets": [{"id": "0b", "retentionRules": []}]})}

    assert writes_to("v2.9.1", absent, org="ops", days=30) == [
        ("POST", "/api/v2/buckets", {"orgID": "0a", "name": "timers", "retentionRules": rules})
    ]
    assert writes_to("v2.9.1", present, org="ops", days=30) == [
        ("PATCH", "/api/v2/buckets/0b", {"retentionRules": rules})
    ]
    assert writes_to("v2.9.1", present, org="ops") == []


def test_3x():
    path = "/api/v3/configure/database"

    assert writes_to("3.8.0", {path: (200, [{"iox::database": "_internal"}])}) == [
        ("POST", path, {"db": "timers", "retention_period": "730d"})
    ]
    assert writes_to("3.8.0", {path: (200, [{"iox::database": "timers"}])}) == []
