import re

import yaml
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.grafana import (
    dashboard_provider_file,
    data_source_file,
)
from hypothesis import given
from hypothesis import strategies as st

from tests.support.grafana import ALERTS, provisioned
from tests.support.playbooks import ROOT

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_bytes())["services"]


def data_source(**settings):
    [source] = data_source_file({"url": "http://influxdb:8086", "bucket": "fleetclock", **settings})["datasources"]
    return source


def composes(kind):
    return yaml.safe_load((ROOT / "dashboards/provisioning" / kind / "fleetclock.yml").read_bytes())


@given(st.text("$a{}_ '\"\\é", min_size=1))
def test_grafana_reads_any_password_as_it_was_given(password):
    assert provisioned(data_source(username="grafana", password=password)["secureJsonData"]["password"]) == password


def test_a_token_goes_in_a_secret_header_and_a_private_ca_is_read_from_its_file():
    source = data_source(username="grafana", token="t0ken", ca_cert="/etc/ssl/ours.pem")

    assert source["user"] == ""
    assert (source["jsonData"]["httpHeaderName1"], source["jsonData"]["tlsAuthWithCACert"]) == ("Authorization", True)
    assert source["secureJsonData"] == {"httpHeaderValue1": "Token t0ken", "tlsCACert": "$__file{/etc/ssl/ours.pem}"}


def test_alerts_query_the_provisioned_data_source():
    assert {rule["data"][0]["datasourceUid"] for rule in ALERTS.values()} == {data_source()["uid"]}


def test_compose_provisions_what_the_role_would():
    influxdb, grafana = SERVICES["influxdb"]["environment"], SERVICES["grafana"]["environment"]
    mounts = dict(volume.split(":")[:2] for volume in SERVICES["grafana"]["volumes"])
    [source] = composes("datasources")["datasources"]
    password = provisioned(source["secureJsonData"]["password"], grafana)
    by_role = data_source(username=influxdb["INFLUXDB_READ_USER"], password="x", bucket=influxdb["INFLUXDB_DB"])

    assert password == influxdb["INFLUXDB_READ_USER_PASSWORD"]
    assert {**source, "secureJsonData": {"password": "x"}} == by_role
    assert composes("dashboards") == dashboard_provider_file(mounts["./dashboards/json"])


def test_compose_binds_to_loopback_and_has_no_default_password():
    for service in SERVICES.values():
        passwords = [value for name, value in service["environment"].items() if "PASSWORD" in name]
        assert passwords
        assert all(re.fullmatch(r"\$\{\w+:\?.+\}", value) for value in passwords)
        assert all(port.startswith("${FLEETCLOCK_BIND:-127.0.0.1}:") for port in service["ports"])
