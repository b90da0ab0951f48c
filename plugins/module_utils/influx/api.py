"""Requests to an InfluxDB. Every one goes through `send`, from a host or from the controller."""

from __future__ import annotations

import json
import re
import socket
import ssl
import time
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, Mapping, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode

from ansible.module_utils.urls import open_url

from ..errors import FleetclockError
from .server import Server

TIMEOUT_SECONDS = 30
_JSON, _FORM = "application/json", "application/x-www-form-urlencoded"


class Reply(NamedTuple):
    status: int
    body: bytes
    # With their names in lower case.
    headers: dict[str, str]


class Unreachable(FleetclockError):
    """No answer came. The message has no advice, since that depends on who asks."""

    def __init__(self, server: Server, cause: object) -> None:
        reason = "timed out" if isinstance(cause, socket.timeout) else server.quote(str(cause))
        super().__init__(f"Cannot reach InfluxDB at {server.url}: {reason}.")
        self.by_tls = isinstance(cause, ssl.SSLError)


def send(
    server: Server,
    method: str,
    path: str,
    *,
    query: Mapping[str, str] | None = None,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
) -> Reply:
    """Sends a request. Any status is a reply. No redirect or proxy is followed, since it would get the credentials."""
    url = f"{server.url}{path}?{urlencode(query)}" if query else server.url + path
    try:
        try:
            response = open_url(
                url,
                method=method,
                data=body,
                headers={**(headers or {}), **server.authorization()},
                timeout=TIMEOUT_SECONDS,
                validate_certs=server.validate_certs,
                ca_path=server.ca_path(),
                follow_redirects="none",
                use_proxy=False,
                use_netrc=False,
            )
        except HTTPError as refusal:
            response = refusal
        with response:
            lower_case = {name.lower(): text for name, text in response.headers.items()}
            return Reply(response.code, response.read(), lower_case)
    except (OSError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise Unreachable(server, cause) from None


def identifier(name: str) -> str:
    """Quotes a name for InfluxQL."""
    return _quoted(name, '"')


def literal(text: str) -> str:
    """Quotes a text for InfluxQL. A parameter would not do, since 3.0 to 3.6 bind none."""
    return _quoted(text, "'")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark).replace("\n", "\\n") + mark


class Version(NamedTuple):
    major: int
    minor: int = 0


class Refused(FleetclockError):
    def __init__(self, server: Server, status: int, reason: str) -> None:
        suspect = "the administrator's credentials" if status in (401, 403) else "the URL and the server's log"
        super().__init__(f"InfluxDB at {server.url} answered {status}: {reason}. Check {suspect}.")
        self.status, self.reason = status, reason


class _NotUp(FleetclockError):
    pass


@dataclass(frozen=True)
class Api:
    """The administrative requests, which are made from a host."""

    server: Server

    def version(self, wait_seconds: float) -> Version:
        """Asks which InfluxDB it is. It waits, since a server opens its port only after reading its data."""
        deadline = time.monotonic() + wait_seconds
        while True:
            try:
                version = _version_in(self._send("GET", "/ping", {}, None, _JSON))
                break
            except _NotUp:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.5)
        numbers = re.match(r"v?([123])\.(\d+)", version)
        if numbers:
            return Version(int(numbers[1]), int(numbers[2]))
        # The hosted 2.x calls itself "cloud2" or "dev".
        if self.server.org:
            return Version(2)
        if version and self.server.password:
            return Version(1)
        raise FleetclockError(
            f"{self.server.url} does not say which InfluxDB it is. Check the URL, or create the database by hand "
            "and set timer_monitoring_influxdb to unmanaged."
        )

    def call(self, method: str, path: str, body: object = None, **query: str) -> Any:
        data = None if body is None else json.dumps(body)
        return self._parsed(self._send(method, path, query, data, _JSON).body)

    def influxql(self, statement: str) -> list[dict[str, Any]]:
        """Runs a statement, and returns its rows. It goes in the body, where no access log sees a password in it."""
        result = self._parsed(self._send("POST", "/query", {}, urlencode({"q": statement}), _FORM).body)["results"][0]
        if "error" in result:
            raise Refused(self.server, 200, self.server.quote(result["error"]))
        return [
            dict(zip(series["columns"], row)) for series in result.get("series", []) for row in series.get("values", [])
        ]

    def _send(self, method: str, path: str, query: Mapping[str, str], body: str | None, kind: str) -> Reply:
        data = None if body is None else body.encode()
        try:
            reply = send(self.server, method, path, query=query, body=data, headers={"Content-Type": kind})
        except Unreachable as error:
            raise _NotUp(f"{error} Start it, or set timer_monitoring_influxdb_url.") from None
        if reply.status >= 300:
            raise Refused(self.server, reply.status, self.server.quote(reply.body))
        return reply

    def _parsed(self, content: bytes) -> Any:
        try:
            return json.loads(content or b"null")
        except ValueError:
            raise Refused(self.server, 200, self.server.quote(content)) from None


def _version_in(ping: Reply) -> str:
    """The version that a server gives, or an empty text. 3.0 has it only in the body."""
    in_body = re.search(r'"version": ?"([^"]*)"', ping.body.decode(errors="replace"))
    return ping.headers.get("x-influxdb-version") or (in_body[1] if in_body else "")
