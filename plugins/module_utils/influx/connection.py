"""The one way in which a request reaches an InfluxDB, from a host or from the controller."""

from __future__ import annotations

import socket
import ssl
from http.client import HTTPException
from typing import Mapping, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode

from ansible.module_utils.urls import open_url

from ..errors import FleetclockError
from .server import Server

TIMEOUT_SECONDS = 30


class Reply(NamedTuple):
    status: int
    body: bytes
    # With their names in lower case.
    headers: dict[str, str]


class Unreachable(FleetclockError):
    """It has no advice, which depends on who asks."""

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
    """Any status is a reply. No redirect or proxy is followed, since it would take the credentials elsewhere."""
    try:
        try:
            response = open_url(
                server.url + path + (f"?{urlencode(query)}" if query else ""),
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
            return Reply(
                response.code, response.read(), {name.lower(): text for name, text in response.headers.items()}
            )
    except (OSError, HTTPException) as error:
        raise Unreachable(server, error.reason if isinstance(error, URLError) else error) from None
