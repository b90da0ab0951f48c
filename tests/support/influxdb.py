"""A real InfluxDB on a free loopback port, and a server that answers as a test tells it to."""

import gzip
import json
import os
import socket
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import urllib3
from ansible_collections.fleetclock.timers.plugins.module_utils.influx.server import Server
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.publishing import publish
from ansible_collections.fleetclock.timers.plugins.plugin_utils.publish.writer import Writer
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import list_runs

from tests.support.sshd import free_port


class QueryError(Exception):
    pass


@dataclass
class InfluxDB:
    url: str
    login: str | None = None
    ca_cert: str | None = None

    def series(self, statement, database=""):
        """The answer as InfluxDB gives it, with times in milliseconds."""
        headers = urllib3.make_headers(basic_auth=self.login, basic_auth_encoding="utf-8")
        with urllib3.PoolManager(ca_certs=self.ca_cert, retries=False, timeout=120) as http:
            answer = http.request(
                "POST",
                f"{self.url}/query",
                body=urlencode({"q": statement, "db": database, "epoch": "ms"}),
                headers={**headers, "Content-Type": "application/x-www-form-urlencoded"},
            ).json()
        result = answer.get("results", [answer])[0]
        if "error" in result:
            raise QueryError(f"{result['error']}: {statement}")
        return result.get("series", [])

    def rows(self, statement, database=""):
        """One map a row, its series' tags included."""
        return [
            {**series.get("tags", {}), **dict(zip(series["columns"], values))}
            for series in self.series(statement, database)
            for values in series.get("values", [])
        ]

    def new_database(self, options=""):
        name = f"test_{uuid.uuid4().hex}"
        self.series(f"CREATE DATABASE {name} {options}")
        return name


@contextmanager
def running_influxdb(folder, *, certificate=None, **settings):
    """`settings` are influxd's environment variables. Whatever they say, it stays on loopback and reports nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "influxdb.conf").write_text("reporting-enabled = false\n")
    address = settings.get("INFLUXDB_HTTP_BIND_ADDRESS", f"127.0.0.1:{free_port()}")
    assert address.startswith("127.0.0.1:") and not address.endswith(":8086")
    environment = {
        "PATH": os.environ["PATH"],
        **settings,
        "INFLUXDB_REPORTING_DISABLED": "true",
        "INFLUXDB_MONITOR_STORE_ENABLED": "false",
        "INFLUXDB_BIND_ADDRESS": f"127.0.0.1:{free_port()}",
        "INFLUXDB_HTTP_BIND_ADDRESS": address,
        "INFLUXDB_META_DIR": folder / "meta",
        "INFLUXDB_DATA_DIR": folder / "data",
        "INFLUXDB_DATA_WAL_DIR": folder / "wal",
    }
    if certificate:
        environment["INFLUXDB_HTTP_HTTPS_ENABLED"] = "true"
        environment["INFLUXDB_HTTP_HTTPS_CERTIFICATE"] = certificate
        environment["INFLUXDB_HTTP_HTTPS_PRIVATE_KEY"] = certificate.with_suffix(".key")
    command = ["influxd", "-config", folder / "influxdb.conf"]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        _wait_for_port(int(address.partition(":")[2]), process, folder / "log")
        yield InfluxDB(f"{'https' if certificate else 'http'}://{address}", ca_cert=certificate and str(certificate))
    finally:
        process.kill()
        process.wait()


def _wait_for_port(port, process, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"influxd did not start:\n{log.read_text()}")


def self_signed_certificate(folder):
    """For 127.0.0.1. Its key lies beside it."""
    path = folder / "server.pem"
    command = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    return path


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: str
    at: float


@contextmanager
def scripted_server(answer):
    """Yields a URL and the requests seen. `answer(request)` gives a status, and optionally a body and headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            requests.append(Request(self.command, url.path, query, dict(self.headers), body.decode(), time.monotonic()))
            self.reply(*answer(requests[-1]))

        def reply(self, status, body="", headers=None):
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    for method in ("GET", "POST", "PUT", "PATCH"):
        setattr(Handler, f"do_{method}", Handler.respond)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def publish_folder(results_dir, url, bucket, **settings):
    """Publishes every run as the playbook would, without the cost of starting Ansible."""
    server = Server.from_arguments({"url": url, "bucket": bucket, **settings})
    return publish(list_runs(str(results_dir)), Writer(server, backoff_seconds=0.02).write)
