"""The requests that each version of InfluxDB documents, and what happens when a server balks."""

import base64
import contextlib
import json
import socket
import threading
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.influx import api
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish import writer

from tests.support.influxdb import publish_folder, running_influxdb, scripted_server, self_signed_certificate
from tests.support.later_influxdb import TOKEN, InfluxDB3
from tests.support.playbooks import run_playbook
from tests.support.synthetic import CALLS, fleet, write_run

POINTS_A_HOST = len(CALLS) + 1


@pytest.fixture
def results(tmp_path):
    return write_run(tmp_path / "results", fleet(1)).parent


def in_turn(*answers):
    remaining = list(answers)
    return lambda request: remaining.pop(0) if remaining else (204,)


@pytest.mark.parametrize(
    ("settings", "path", "target", "authorization"),
    [
        ({}, "/write", {"db": "a b"}, None),
        (
            {"username": "u", "password": "pä"},
            "/write",
            {"db": "a b"},
            "Basic " + base64.b64encode("u:pä".encode()).decode(),
        ),
        ({"org": "o&p", "token": "t0ken\n"}, "/api/v2/write", {"org": "o&p", "bucket": "a b"}, "Token t0ken"),
        ({"token": "apiv3_t0ken"}, "/write", {"db": "a b"}, "Token apiv3_t0ken"),
    ],
    ids=["open 1.x", "1.x", "2.x", "3.x"],
)
def test_request(results, settings, path, target, authorization):
    with scripted_server(in_turn()) as (url, requests):
        publish_folder(results, f"{url}/behind/proxy/", "a b", **settings)

    [request] = requests
    assert (request.method, request.path) == ("POST", f"/behind/proxy{path}")
    assert request.query == {**target, "precision": "ns"}
    assert request.headers.get("Authorization") == authorization
    assert len(request.body.splitlines()) == POINTS_A_HOST


def test_a_server_without_the_2x_path_is_written_through_the_old_one(results, influxdb, database):
    assert publish_folder(results, influxdb.url, database, org="ops", token="t0ken").points == POINTS_A_HOST
    assert len(influxdb.rows("SELECT median_ns FROM timer_call", database)) == len(CALLS)


def test_a_busy_server_is_asked_again_after_a_pause(results):
    answers = in_turn((429, "", {"Retry-After": "1"}), (500,), (502,), (503, "", {"Retry-After": "soon"}))
    with scripted_server(answers) as (url, requests):
        assert publish_folder(results, url, "b").points == POINTS_A_HOST

    pauses = [later.at - earlier.at for earlier, later in zip(requests, requests[1:])]
    assert len({request.body for request in requests}) == 1
    assert [pause >= least for pause, least in zip(pauses, (1, 0.04, 0.08, 0.16))] == [True] * 4


@pytest.mark.parametrize(
    ("answer", "attempts", "complaint"),
    [
        ((503, {"error": "engine is closed"}), 6, "503: engine is closed. It was tried 6 times"),
        ((401, {"code": "unauthorized", "message": "unauthorized access"}), 1, "401: unauthorized access. Check"),
        ((404, {"code": "not found", "message": 'bucket "b" not found'}), 1, 'bucket "b" not found'),
        ((403, "You sent Authorization: Token t0ken"), 1, r"Token \*{8}\. Give"),
        ((200, "<html>Sign in</html>"), 1, "Check that timer_results_influxdb_url is its API"),
        ((307, "", {"Location": "/elsewhere"}), 1, "answered 307"),
    ],
)
def test_a_refusal_is_explained(results, answer, attempts, complaint):
    with scripted_server(lambda request: answer) as (url, requests), pytest.raises(FleetclockError, match=complaint):
        publish_folder(results, url, "b", org="o", token="t0ken")

    assert len(requests) == attempts


@pytest.mark.parametrize("org", ["", "ops"])
@pytest.mark.parametrize("minor", [0, 10])
def test_on_3x_one_bad_line_is_named_and_costs_no_other(tmp_path, influxdb, database, minor, org):
    path = write_run(tmp_path, fleet(3)) / "hosts/host0001.json"
    record = json.loads(path.read_bytes())
    record["host"]["uptime_days"] = "eight"
    path.write_text(json.dumps(record))
    server = InfluxDB3(minor, influxdb, text_in_a_float='uptime_days="')
    with scripted_server(server.answer) as (url, _):
        [problem] = publish_folder(tmp_path, url, database, org=org, token=TOKEN).problems

    assert "invalid column type" in problem
    assert [row["host"] for row in influxdb.rows("SELECT ok, host FROM timer_host", database)] == [
        "host0000",
        "host0002",
    ]
    assert len(influxdb.rows("SELECT median_ns FROM timer_call", database)) == 3 * len(CALLS)


def test_a_large_run_goes_in_batches(tmp_path):
    write_run(tmp_path, fleet(100))
    with scripted_server(in_turn()) as (url, requests):
        publish_folder(tmp_path, url, "b")

    sizes = [len(request.body.splitlines()) for request in requests]
    assert sizes == [writer.BATCH_LINES, 100 * POINTS_A_HOST - writer.BATCH_LINES]


def test_a_batch_that_is_too_large_is_split(results):
    with scripted_server(lambda request: (413 if len(request.body) > 5000 else 204,)) as (url, requests):
        publish_folder(results, url, "b")

    taken = [request.body for request in requests if len(request.body) <= 5000]
    assert "\n".join(taken) == requests[0].body


def test_a_server_that_never_answers_is_given_up(results, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(FleetclockError, match="timed out"):
        publish_folder(results, f"http://127.0.0.1:{silent.getsockname()[1]}", "b")


def test_a_missing_database_is_named(results, influxdb):
    with pytest.raises(FleetclockError, match=r'database not found: "absent".*monitoring playbook'):
        publish_folder(results, influxdb.url, "absent")


def test_tls_is_verified_unless_turned_off(results, tmp_path):
    certificate = self_signed_certificate(tmp_path)
    with running_influxdb(tmp_path / "influxdb", certificate=certificate) as server:
        database = server.new_database()
        with pytest.raises(FleetclockError, match=r"certificate verify failed.*timer_results_influxdb_ca_cert"):
            publish_folder(results, server.url, database)
        with pytest.raises(FleetclockError, match="Name a PEM file"):
            publish_folder(results, server.url, database, ca_cert=str(tmp_path / "absent.pem"))
        assert server.rows("SHOW MEASUREMENTS", database) == []

        assert publish_folder(results, server.url, database, ca_cert=str(certificate)).points == POINTS_A_HOST
        assert publish_folder(results, server.url, database, validate_certs=False).points == POINTS_A_HOST


SINCE_1_12 = "dropped=59 for database: b for retention policy: autogen"
OLDEST = "oldest point timer_call at 2026-03-01T10:00:00Z dropped because it violates a Retention Policy Lower Bound"
TYPE_CONFLICT = 'field type conflict: input field "ok" on measurement "timer_host" is type float, already exists'
WINDOW = "points outside retention policy of duration 0s and 59 points outside write window (-1h0m0s)"


@pytest.mark.parametrize(
    ("reason", "warning"),
    [
        ("points beyond retention policy dropped=59", "older than the bucket's retention"),
        (f"points beyond retention policy or outside permissible write window {SINCE_1_12}", "or its write window"),
        (f"dropped 59 points outside retention policy of duration 24h0m0s - {OLDEST} {SINCE_1_12}", "older than"),
        (f"dropped 0 {WINDOW} - oldest {SINCE_1_12}", None),
        (f"{TYPE_CONFLICT} {SINCE_1_12}", None),
        (f"shard 7 is pending deletion {SINCE_1_12}", None),
    ],
)
@pytest.mark.parametrize(("status", "key", "start"), [(400, "error", ""), (422, "message", "failure writing points: ")])
def test_only_points_that_are_too_old_are_called_so(results, status, key, start, reason, warning):
    with scripted_server(lambda _request: (status, {key: f"{start}partial write: {reason}"})) as (url, _requests):
        outcome = publish_folder(results, url, "b")
    assert [warning in text for text in outcome.warnings] == [True] * bool(warning)
    assert [reason[:40] in text for text in outcome.problems] == [True] * (not warning)


@pytest.mark.parametrize("playbook", ["publish", "regressions"])
def test_a_server_that_drips_is_given_up(results, playbook):
    def drip(listener):
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as client, contextlib.suppress(ConnectionError):
                    client.sendall(b"HTTP/1.1 204 No Content\r\nX-Slow: ")
                    for _ in range(30):
                        time.sleep(0.2)
                        client.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        variables = {"timer_results_influxdb_url": url, "timer_results_influxdb_seconds": 1}
        done = run_playbook(playbook, timer_results_dir=results, **variables)
    assert done.returncode == 2 and "InfluxDB had not finished after 1 s" in done.stdout, done.stdout
