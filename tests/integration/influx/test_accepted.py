"""What is accepted or acknowledged is marked in InfluxDB, and raised by no panel or alert."""

import json
import re
from datetime import timedelta

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.points import host_lines
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.writer import Writer

from tests.support.grafana import Grafana
from tests.support.influxdb import publish_folder
from tests.support.synthetic import FIRST_RUN, Host, changed, host_file, run_record, write_history, write_run

FALLEN = changed([Host("a"), Host("b")], clocksource="hpet", by_syscall=True)
ACCEPT_A = "- {finding: slow-clocksource, host: a, reason: Retires soon}"


@pytest.fixture
def grafana(influxdb, database):
    return Grafana(influxdb, database, FIRST_RUN + timedelta(days=5))


def raised(grafana):
    """The hosts that the overview and the alerts raise for their source, on which all must agree."""
    board = grafana.open("fleet-overview")
    hosts = sorted(row["host"] for row in board.rows("Who pays for system calls"))
    for alert in ("fleetclock-fallback", "fleetclock-syscall"):
        assert sorted(grafana.firing(alert)) == hosts
    for title in ("Reading by system call", "Fallen back"):
        assert [row["sum"] for row in board.rows(title)] == [len(hosts)]
    return hosts


def test_publishing_again_takes_an_acceptance_and_its_end(tmp_path, influxdb, database, grafana):
    run = write_run(tmp_path, FALLEN)

    def after(accepted):
        (run / "acknowledgements.yml").write_text(accepted)
        assert publish_folder(tmp_path, influxdb.url, database).problems == []
        [finding] = grafana.open("host-detail", host="a").rows("Findings")
        return raised(grafana), finding["accepted"], finding["reason"]

    assert after("") == (["a", "b"], False, "")
    assert after(ACCEPT_A) == (["b"], True, "Retires soon")
    assert after(ACCEPT_A.replace("}", ", until: 2020-01-01}")) == (["a", "b"], False, "")


def test_a_damaged_copy_is_named_and_accepts_nothing(tmp_path, influxdb, database, grafana):
    (write_run(tmp_path, FALLEN) / "acknowledgements.yml").write_text(ACCEPT_A[:-1])

    [problem] = publish_folder(tmp_path, influxdb.url, database).problems
    assert "acknowledgements.yml" in problem
    assert raised(grafana) == ["a", "b"]


def test_points_without_marks_are_open(tmp_path, influxdb, database, grafana):
    lines = []
    for day, hosts in enumerate([[Host("a"), Host("b")]] * 2 + [FALLEN]):
        for host in hosts:
            lines += host_lines(host_file(host, run_record(day)))
    marks = re.compile(r"(?<= )(accepted|acknowledged)=\w+,|,(\w*accepted|acknowledged|reason)=[^, ]*")
    Writer(Server(influxdb.url, database)).write([marks.sub("", line).encode() for line in lines])
    fields = {row["fieldKey"] for row in influxdb.rows("SHOW FIELD KEYS", database)}
    assert not fields & {"accepted", "acknowledged", "fell_back_accepted", "syscall_reads_accepted"}

    assert raised(grafana) == sorted(grafana.firing("fleetclock-slowdown")) == ["a", "b"]
    assert [row["accepted"] for row in grafana.open("host-detail", host="b").rows("Findings")] == [None]

    # Now the marks exist, and only the other host has them.
    (write_run(tmp_path, FALLEN[:1], day=3) / "acknowledgements.yml").write_text(ACCEPT_A)
    publish_folder(tmp_path, influxdb.url, database)
    assert raised(grafana) == ["b"]
    assert "b" in grafana.firing("fleetclock-slowdown")


def test_a_slowdown_alerts_until_all_regressions_of_its_host_are_acknowledged(tmp_path, influxdb, database, grafana):
    hosts = [Host(name) for name in ("alone", "in a group", "twice", "unseen")]
    last = write_history(tmp_path, [hosts, hosts, changed(hosts, slowdown=2)])[-1]
    entries = [
        {"host": "alone", "kind": "history", "message": "Slower."},
        {"host": None, "kind": "group", "message": "All slower.", "hosts": ["in a group", "twice"]},
        {"host": "twice", "kind": "history", "message": "Slower still."},
    ]

    def alerting(acknowledged):
        verdicts = {"regressions": entries[acknowledged:], "acknowledged": entries[:acknowledged]}
        (last / "regressions.json").write_text(json.dumps(verdicts))
        assert publish_folder(tmp_path, influxdb.url, database).problems == []
        return sorted(grafana.firing("fleetclock-slowdown"))

    assert alerting(acknowledged=2) == ["twice", "unseen"]
    assert alerting(acknowledged=0) == ["alone", "in a group", "twice", "unseen"]
