"""The role, on scratch folders and a server of the test's own. No system service is touched."""

import grp
import json
import os
import shlex
import stat
from pathlib import Path

import pytest
import yaml

from tests.support.grafana import DASHBOARDS, provisioned
from tests.support.influxdb import InfluxDB, free_port, publish_folder, running_influxdb
from tests.support.playbooks import run_playbook
from tests.support.synthetic import fleet, write_run

ADMIN, WRITER, READER = "adm1n-s3cret", "wr1ter-s3cret", "re$ader's-s3cret"


@pytest.fixture
def variables(tmp_path):
    (tmp_path / "grafana").mkdir()
    return {
        "timer_monitoring_influxdb_bind": f"127.0.0.1:{free_port()}",
        "timer_monitoring_influxdb_settings_file": tmp_path / "influxdb.env",
        "timer_monitoring_influxdb_service": "",
        "timer_monitoring_grafana_dir": tmp_path / "grafana",
        "timer_monitoring_grafana_group": grp.getgrgid(os.getgid()).gr_name,
        "timer_monitoring_grafana_service": "",
        "timer_monitoring_retention_days": 36500,
        "timer_monitoring_admin_password": ADMIN,
        "timer_monitoring_reader_password": READER,
        "timer_results_influxdb_username": "writer",
        "timer_results_influxdb_password": WRITER,
    }


def monitoring(tmp_path, variables, *arguments):
    """Takes the variables from a file, as from a vault."""
    path = tmp_path / "variables.yml"
    path.write_text(json.dumps(variables, default=str))
    return run_playbook("monitoring", "-e", f"@{path}", *arguments)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_a_published_run_can_be_read_through_what_grafana_is_given(tmp_path, variables):
    address, grafana = variables["timer_monitoring_influxdb_bind"], tmp_path / "grafana"
    login_required = {"INFLUXDB_HTTP_BIND_ADDRESS": address, "INFLUXDB_HTTP_AUTH_ENABLED": "true"}
    with running_influxdb(tmp_path / "influxdb", **login_required) as server:
        first = monitoring(tmp_path, variables, "-vvv", "--diff")
    assert first.returncode == 0, first.stdout
    assert "s3cret" not in first.stdout

    # Start the server again as its unit would, from the settings that the role wrote.
    settings = dict(line.split("=", 1) for line in shlex.split((tmp_path / "influxdb.env").read_text(), comments=True))
    assert login_required.items() <= settings.items()
    with running_influxdb(tmp_path / "influxdb", **settings):
        second = monitoring(tmp_path, variables, "-vvv")
        publish_folder(
            write_run(tmp_path / "results", fleet(1)).parent,
            server.url,
            "fleetclock",
            username="writer",
            password=WRITER,
        )
        assert InfluxDB(server.url, f"writer:{WRITER}").rows('SELECT "name" FROM timer_host', "fleetclock")
        [source] = yaml.safe_load((grafana / "datasources/fleetclock.yml").read_bytes())["datasources"]
        as_grafana = InfluxDB(source["url"], f"{source['user']}:{provisioned(source['secureJsonData']['password'])}")
        hosts = as_grafana.rows('SELECT "name" FROM timer_host', source["jsonData"]["dbName"])
        [policy] = as_grafana.rows("SHOW RETENTION POLICIES ON fleetclock")

    assert (second.returncode, "changed=0" in second.stdout) == (0, True), second.stdout
    assert "s3cret" not in second.stdout
    assert [host["name"] for host in hosts] == ["host0000"]
    assert policy["duration"] == f"{36500 * 24}h0m0s"
    assert stat.S_IMODE((grafana / "datasources/fleetclock.yml").stat().st_mode) == 0o640
    [provider] = yaml.safe_load((grafana / "dashboards/fleetclock.yml").read_bytes())["providers"]
    assert files_in(Path(provider["options"]["path"])) == [f"{name}.json" for name in DASHBOARDS]
    assert files_in(grafana / "alerting") == ["fleetclock.json"]


@pytest.mark.slow
def test_a_dry_run_on_a_fresh_host_changes_nothing(tmp_path, variables):
    result = monitoring(tmp_path, variables, "--check", "--diff")

    assert result.returncode == 0, result.stdout
    assert "s3cret" not in result.stdout
    assert files_in(tmp_path) == ["variables.yml"]


@pytest.mark.slow
def test_an_existing_server_is_set_up_and_nothing_is_installed(tmp_path, variables, influxdb):
    existing = {
        "timer_monitoring_influxdb": "existing",
        "timer_monitoring_grafana": False,
        "timer_monitoring_retention_days": None,
        "timer_monitoring_admin_password": "",
        "timer_results_influxdb_url": influxdb.url.replace("//", "//ann:url-s3cret@"),
        "timer_results_influxdb_bucket": "existing",
    }
    result = monitoring(tmp_path, {**variables, **existing}, "-vvv")

    assert result.returncode == 0, result.stdout
    assert "s3cret" not in result.stdout
    assert influxdb.rows("SHOW RETENTION POLICIES ON existing")[0]["duration"] == f"{730 * 24}h0m0s"
    assert files_in(tmp_path) == ["variables.yml"]


@pytest.mark.parametrize(
    ("overrides", "arguments", "complaint"),
    [
        ({"timer_monitoring_admin_password": ""}, (), "no default passwords"),
        pytest.param({"timer_monitoring_influxdb": "cloud"}, (), "must be one of", marks=pytest.mark.slow),
        pytest.param(
            {"timer_monitoring_grafana_dir": "/absent"}, (), "does not install Grafana", marks=pytest.mark.slow
        ),
        ({"ansible_connection": "local"}, ("-i", "one,two"), "on 2 hosts"),
    ],
)
def test_refusals_come_before_any_change(tmp_path, variables, overrides, arguments, complaint):
    result = monitoring(tmp_path, {**variables, **overrides}, "-vvv", *arguments)

    assert result.returncode != 0
    assert complaint in " ".join(result.stdout.split())
    assert "s3cret" not in result.stdout
    assert files_in(tmp_path) == ["variables.yml"]
