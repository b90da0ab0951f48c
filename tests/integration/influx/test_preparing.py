"""Database, retention and users: on a real 1.x, and on stand-ins for 2.x and 3.x."""

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.api import Api
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.preparing import set_up
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server

from tests.support.influxdb import InfluxDB, QueryError, free_port, running_influxdb, scripted_server
from tests.support.later_influxdb import DAY, TOKEN, InfluxDB2, InfluxDB3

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


def test_2x_makes_the_bucket_and_changes_its_retention_only_when_asked():
    server = InfluxDB2()
    with scripted_server(server.answer) as (url, _requests):

        def changes(days):
            return prepare(url, days=days, org="ops", token=TOKEN), server.rule["everySeconds"] / DAY

        assert changes(None) == (["create timers, and keep results for 730 days"], 730)
        # That is shorter than the shards were.
        assert changes(3) == (["keep results for 3 days"], 3)
        assert changes(3) == changes(None) == ([], 3)
        assert changes(0) == (["keep results for ever"], 0)


@pytest.mark.parametrize(("org", "may_read_org"), [("ops", False), ("opps", True)])
def test_2x_names_an_organization_that_it_does_not_show(org, may_read_org):
    complaint = f"no organization named '{org}'. Correct timer_results_influxdb_org, or give .* the right to read"
    with scripted_server(InfluxDB2(may_read_org).answer) as (url, _), pytest.raises(FleetclockError, match=complaint):
        prepare(url, org=org, token=TOKEN)


@pytest.mark.parametrize("minor", [2, 10])
def test_3x_makes_the_database_and_changes_its_retention_only_when_asked(minor):
    server = InfluxDB3(minor)
    with scripted_server(server.answer) as (url, _requests):

        def changes(days, **options):
            return prepare(url, days=days, token=TOKEN, **options), server.days_kept["timers"]

        assert changes(None) == (["create timers, and keep results for 730 days"], 730)
        assert changes(30, dry_run=True) == (["keep results for 30 days"], 730)
        assert changes(30) == (["keep results for 30 days"], 30)
        assert changes(30) == changes(None) == ([], 30)
        assert changes(0) == (["keep results for ever"], None)
        assert changes(0) == ([], None)


@pytest.mark.parametrize("minor", [0, 1])
def test_an_early_3x_is_not_said_to_have_a_retention(minor):
    server = InfluxDB3(minor)
    with scripted_server(server.answer) as (url, _requests):
        with pytest.raises(FleetclockError, match=r"Upgrade to 3\.2"):
            prepare(url, days=30, token=TOKEN)
        assert "timers" not in server.days_kept
        assert prepare(url, token=TOKEN) == ["create timers, and keep results for ever"]
        assert prepare(url, token=TOKEN) == prepare(url, days=0, token=TOKEN) == []
