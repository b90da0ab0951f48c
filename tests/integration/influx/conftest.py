import pytest

from tests.integration.influx import story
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
def grafana(tmp_path_factory, influxdb):
    results, name = tmp_path_factory.mktemp("story"), influxdb.new_database()
    story.write_story(results)
    assert publish_folder(results, influxdb.url, name).problems == []
    return Grafana(influxdb, name, story.NOW)
