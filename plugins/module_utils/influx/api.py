"""Administrative requests to an InfluxDB, made from a host."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, Mapping
from urllib.error import HTTPError
from urllib.parse import urlencode

from ansible.module_utils.urls import open_url

from ..errors import FleetclockError
from .server import Server

_TIMEOUT_SECONDS = 30


class Refused(FleetclockError):
    def __init__(self, server: Server, status: int, reason: str) -> None:
        advice = (
            "Check the administrator's credentials." if status in (401, 403) else "Check the URL and the server's log."
        )
        super().__init__(f"InfluxDB at {server.url} answered {status}: {reason}. {advice}")
        self.status, self.reason = status, reason


class _Unreachable(FleetclockError):
    pass


@dataclass(frozen=True)
class Api:
    server: Server

    def major_version(self, wait_seconds: float) -> int:
        """Waits, since a server that has just been started opens its port only after reading its data."""
        deadline = time.monotonic() + wait_seconds
        while True:
            try:
                version = self._send("GET", "/ping", None, {})[1].get("X-Influxdb-Version") or ""
                break
            except _Unreachable:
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
        target = f"{path}?{urlencode(query)}" if query else path
        data = None if body is None else json.dumps(body)
        return self._parsed(self._send(method, target, data, {"Content-Type": "application/json"})[0])

    def influxql(self, statement: str) -> list[dict[str, Any]]:
        """The statement goes in the body, where no access log sees a password in it."""
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        result = self._parsed(self._send("POST", "/query", urlencode({"q": statement}), form)[0])["results"][0]
        if "error" in result:
            raise Refused(self.server, 200, self.server.quote(result["error"]))
        return [
            dict(zip(series["columns"], row)) for series in result.get("series", []) for row in series.get("values", [])
        ]

    def _send(self, method: str, target: str, data: str | None, headers: Mapping[str, str]) -> tuple[bytes, Any]:
        server = self.server
        try:
            with open_url(
                server.url + target,
                method=method,
                data=data,
                headers={**headers, **server.authorization()},
                timeout=_TIMEOUT_SECONDS,
                validate_certs=server.validate_certs,
                ca_path=server.ca_cert or None,
                follow_redirects="none",
                use_proxy=False,
                use_netrc=False,
            ) as response:
                return response.read(), response.headers
        except HTTPError as error:
            raise Refused(server, error.code, server.quote(error.read())) from None
        except (OSError, HTTPException) as error:
            reason = server.quote(str(getattr(error, "reason", error)))
            raise _Unreachable(
                f"Cannot reach InfluxDB at {server.url}: {reason}. Start it, or set timer_monitoring_influxdb_url."
            ) from None

    def _parsed(self, content: bytes) -> Any:
        try:
            return json.loads(content or b"null")
        except ValueError:
            raise Refused(self.server, 200, self.server.quote(content)) from None
