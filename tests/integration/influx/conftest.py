import pytest
import urllib3

from tests.integration.influx import story
from tests.support import watched_fleet
from tests.support.grafana import Grafana
from tests.support.influxdb import publish_folder, running_influxdb


@pytest.fixture(scope="session")
def influxdb(tmp_path_factory):
    with running_influxdb(tmp_path_factory.mktemp("influxdb")) as server:
        yield server


@pytest.fixture
def database(influxdb):
    name = influxdb.new_database()
    yield name
    influxdb.series(f"DROP DATABASE {name}")


@pytest.fixture(scope="session")
def watched(tmp_path_factory):
    return watched_fleet.history(tmp_path_factory.mktemp("watched"))


@pytest.fixture(scope="session")
def grafana(tmp_path_factory, influxdb, watched):
    results, name = tmp_path_factory.mktemp("story"), influxdb.new_database()
    story.write_story(results)
    assert publish_folder(results, influxdb.url, name).problems == []
    lines = "\n".join(line for minutes in watched.values() for _time, _metrics, line in minutes)
    answer = urllib3.request("POST", f"{influxdb.url}/write?db={name}", body=lines)
    assert answer.status == 204, answer.data
    return Grafana(influxdb, name, story.NOW)
