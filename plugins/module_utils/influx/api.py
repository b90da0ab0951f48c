"""Administrative requests to an InfluxDB, made from a host."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from typing import Any, Mapping
from urllib.parse import urlencode

from ..errors import FleetclockError
from .connection import Reply, Unreachable, send
from .server import Server

_JSON, _FORM = "application/json", "application/x-www-form-urlencoded"


class Refused(FleetclockError):
    def __init__(self, server: Server, status: int, reason: str) -> None:
        advice = (
            "Check the administrator's credentials." if status in (401, 403) else "Check the URL and the server's log."
        )
        super().__init__(f"InfluxDB at {server.url} answered {status}: {reason}. {advice}")
        self.status, self.reason = status, reason


class _NotUp(FleetclockError):
    pass


@dataclass(frozen=True)
class Api:
    server: Server

    def major_version(self, wait_seconds: float) -> int:
        """Waits, since a server that has just been started opens its port only after reading its data."""
        deadline = time.monotonic() + wait_seconds
        while True:
            try:
                version = self._send("GET", "/ping", {}, None, _JSON).headers.get("x-influxdb-version", "")
                break
            except _NotUp:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.5)
        # The hosted 2.x calls itself "cloud2" or "dev".
        major = version.lstrip("v").partition(".")[0]
        if major in ("1", "2", "3"):
            return int(major)
        if self.server.org:
            return 2
        if version and self.server.password:
            return 1
        raise FleetclockError(
            f"{self.server.url} does not say which InfluxDB it is. Check the URL, or create the database by hand "
            "and set timer_monitoring_influxdb to unmanaged."
        )

    def call(self, method: str, path: str, body: object = None, **query: str) -> Any:
        data = None if body is None else json.dumps(body)
        return self._parsed(self._send(method, path, query, data, _JSON).body)

    def influxql(self, statement: str) -> list[dict[str, Any]]:
        """The statement goes in the body, where no access log sees a password in it."""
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
