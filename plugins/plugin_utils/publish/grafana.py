"""The files from which Grafana provisions the data source and the dashboards."""

from __future__ import annotations

from typing import Any, Mapping

from ...module_utils.influx.server import Server

NAME = "fleetclock"


def data_source_file(settings: Mapping[str, Any]) -> dict[str, object]:
    username = settings.get("username") if settings.get("password") else None
    server = Server.from_arguments({**settings, "username": username})
    options: dict[str, object] = {"version": "InfluxQL", "httpMode": "POST", "dbName": _literal(server.bucket)}
    secrets = {}
    if server.token:
        options["httpHeaderName1"] = "Authorization"
        secrets["httpHeaderValue1"] = _literal(f"Token {server.token}")
    if server.password:
        secrets["password"] = _literal(server.password)
    if server.ca_cert:
        options["tlsAuthWithCACert"] = True
        secrets["tlsCACert"] = f"$__file{{{server.ca_cert}}}"
    source = {
        "name": NAME,
        "uid": NAME,
        "type": "influxdb",
        "access": "proxy",
        "url": _literal(server.url),
        "user": _literal(server.username),
        "jsonData": {**options, "tlsSkipVerify": not server.validate_certs},
        "secureJsonData": secrets,
    }
    return {"apiVersion": 1, "datasources": [source]}


def dashboard_provider_file(folder: str) -> dict[str, object]:
    provider = {"name": NAME, "type": "file", "folder": NAME, "options": {"path": _literal(folder)}}
    return {"apiVersion": 1, "providers": [provider]}


def _literal(text: str) -> str:
    # Grafana would take what follows a lone dollar sign for an environment variable.
    return text.replace("$", "$$")
