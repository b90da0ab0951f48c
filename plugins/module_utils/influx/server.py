"""Where an InfluxDB is and how to log in, with the secrets kept apart from all that may be printed."""

from __future__ import annotations

import base64
import json
import os
from dataclasses import dataclass, field
from typing import Any, Mapping
from urllib.parse import SplitResult, unquote, urlsplit

from ..errors import FleetclockError

_MAX_QUOTED = 400


@dataclass(frozen=True)
class Server:
    url: str
    bucket: str
    org: str = ""
    username: str = ""
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    ca_cert: str = ""
    validate_certs: bool = True

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Server:
        """Makes a server from a task's arguments. A login in the URL moves out of it, so that `url` is safe to show."""
        parts = _split(arguments.get("url") or "")
        server = cls(
            url=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}",
            bucket=arguments.get("bucket") or "",
            org=arguments.get("org") or "",
            username=arguments.get("username") or unquote(parts.username or ""),
            password=str(arguments.get("password") or unquote(parts.password or "")),
            # A token read from a file usually ends in a newline.
            token=str(arguments.get("token") or "").strip(),
            ca_cert=arguments.get("ca_cert") or "",
            validate_certs=arguments.get("validate_certs") is not False,
        )
        server._check()
        return server

    def ca_path(self) -> str | None:
        return os.path.abspath(os.path.expanduser(self.ca_cert)) if self.ca_cert else None

    def authorization(self) -> dict[str, str]:
        if self.token:
            return {"Authorization": f"Token {self.token}"}
        return {"Authorization": f"Basic {self._basic()}"} if self.password else {}

    def quote(self, answer: str | bytes | None) -> str:
        """The gist of an answer, on one line. A proxy may echo the request, so secrets are blanked."""
        text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer or ""
        text = _reason(text)
        secrets = [self.token, self._basic(), self.password] if self.password else [self.token]
        for secret in filter(None, secrets):
            text = text.replace(secret, "********")
        return " ".join(text.split())[:_MAX_QUOTED]

    def _basic(self) -> str:
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()

    def _check(self) -> None:
        if not self.bucket.strip():
            raise FleetclockError("timer_results_influxdb_bucket is empty. Name the bucket or database.")
        if self.token and self.password:
            raise FleetclockError("InfluxDB has been given both a token and a password. Set only one of them.")
        if not self.token and bool(self.username) != bool(self.password):
            raise FleetclockError("InfluxDB needs a user name and a password together. Set both, or a token.")
        if not (self.token.isascii() and self.token.isprintable()):
            raise FleetclockError("The InfluxDB token has a line break or a non-ASCII letter in it. Copy it again.")


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    # An "@" in the path is a password with a slash in it, whose user name would be taken for the host.
    if not usable or parts.query or parts.fragment or "@" in parts.path:
        raise FleetclockError(
            "The InfluxDB URL is not of the form https://host:8086 (it is not shown, as it may hold a secret). "
            "Correct it, and give the bucket and credentials in their own variables."
        )
    return parts


def _reason(text: str) -> str:
    try:
        body = json.loads(text)
    except ValueError:
        return text
    if not isinstance(body, dict):
        return text
    # 1.x and 3.x say "error" and 2.x "message"; 3.x gives the cause of a refused line under "data".
    details = body.get("data")
    detail = details[0] if isinstance(details, list) and details else details
    cause = detail.get("error_message") if isinstance(detail, dict) else None
    return ": ".join(str(part) for part in (body.get("error") or body.get("message"), cause) if part) or text
