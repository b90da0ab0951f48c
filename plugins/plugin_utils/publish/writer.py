"""Sends lines to InfluxDB, and explains it when the server will not take them."""

from __future__ import annotations

import gzip
import re
import ssl
import time
from typing import Iterable, Iterator, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.influx.api import Reply, Unreachable, send
from ...module_utils.influx.server import Server

BATCH_LINES = 5000
# 3.x takes 10 MiB in a request by default.
BATCH_BYTES = 4 * 1024 * 1024
RETRIES, CONNECTION_RETRIES = 5, 2
MAX_RETRY_AFTER_SECONDS = 60
_PASSING_FAULTS = frozenset((429, *range(500, 600)))
# Only the start tells the cause: from 1.12 and 2.7.12 on, every partial write ends in "for retention policy: NAME".
_TOO_OLD = re.compile(
    # 1.x and 2.0 to 2.7.11; 1.12.0 to 1.12.2; the later 1.x and 2.x; and the hosted 3.x.
    r"points beyond retention policy(?P<window> or outside permissible write window)? dropped="
    r"|dropped [1-9]\d* points outside retention policy of duration \S+ (?:-|and 0 points outside write window)"
    r'|[^"]* is outside of the retention period'
)
_V1_PATH, _V2_PATH, _V3_PATH = "/write", "/api/v2/write", "/api/v3/write_lp"
# On the older two paths, 3.x drops a whole batch for one bad line. Its words for that vary with the path and release.
_NONE_WRITTEN = re.compile("parsing failed for write_lp|line protocol parsing error|write buffer error: .*pars")
_TLS_ADVICE = "Check that it speaks TLS under that name; give a private CA in timer_results_influxdb_ca_cert."
_DOWN_ADVICE = "Check that it is running, and that timer_results_influxdb_url is right."
_ADVICE = {
    401: "Check timer_results_influxdb_token, or _username and _password.",
    403: "Give these credentials the right to write to the bucket.",
    404: "Check timer_results_influxdb_url, _bucket and _org; the monitoring playbook creates the bucket.",
    429: "Wait until the server is less busy.",
}


class PointsRefused(FleetclockError):
    """The server works, but did not take some points of one batch."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        found = _TOO_OLD.match(reason.partition("partial write: ")[2] or reason)
        # What the points' time lies outside of, if that is all that is wrong.
        self.outside = None
        if found:
            self.outside = "retention or its write window" if found["window"] else "retention"


class Writer:
    def __init__(self, server: Server, *, backoff_seconds: float = 0.5) -> None:
        self._server = server
        # Every version has /write, but 2.x finds a bucket through it only by a mapping.
        self._path = _V2_PATH if server.org and not server.password else _V1_PATH
        self._backoff_seconds = backoff_seconds
        _require_readable_ca(server)

    def write(self, batch: Sequence[bytes]) -> None:
        status, answer = self._post(batch)
        if status == 404 and self._path == _V2_PATH and not answer.lstrip().startswith("{"):
            # Before 1.8 there is no such path. A server that has it answers in JSON.
            self._path = _V1_PATH
            self.write(batch)
        elif status == 400 and self._path != _V3_PATH and _NONE_WRITTEN.search(answer):
            self._path = _V3_PATH
            self.write(batch)
        elif status == 413 and len(batch) > 1:
            self.write(batch[: len(batch) // 2])
            self.write(batch[len(batch) // 2 :])
        elif not (200 <= status < 300 and not answer.strip()):
            raise self._refusal(status, self._server.quote(answer))

    def _post(self, batch: Sequence[bytes]) -> tuple[int, str]:
        """Posts a batch, with retries. Sending it twice is harmless, as its points overwrite themselves."""
        body = gzip.compress(b"\n".join(batch), compresslevel=1)
        retries = failed_connections = 0
        while True:
            asked = None
            try:
                reply = self._post_once(body)
            except Unreachable as error:
                failed_connections += 1
                if error.by_tls or failed_connections > CONNECTION_RETRIES or retries == RETRIES:
                    advice = _TLS_ADVICE if error.by_tls else _DOWN_ADVICE
                    raise FleetclockError(f"{error} {advice}") from None
            else:
                if reply.status not in _PASSING_FAULTS or retries == RETRIES:
                    return reply.status, reply.body.decode(errors="replace")
                asked = _retry_after(reply)
            backoff = self._backoff_seconds * 2**retries if retries else 0
            time.sleep(asked or backoff)
            retries += 1

    def _post_once(self, body: bytes) -> Reply:
        server = self._server
        query = {
            _V1_PATH: {"db": server.bucket, "precision": "ns"},
            _V2_PATH: {"org": server.org, "bucket": server.bucket, "precision": "ns"},
            _V3_PATH: {"db": server.bucket, "precision": "nanosecond", "accept_partial": "true"},
        }[self._path]
        headers = {"Content-Type": "text/plain; charset=utf-8", "Content-Encoding": "gzip"}
        return send(server, "POST", self._path, query=query, body=body, headers=headers)

    def _refusal(self, status: int, reason: str) -> FleetclockError:
        said = f"InfluxDB at {self._server.url} answered {status}: {reason or 'no reason given'}."
        if status == 422 or (status == 400 and any(word in reason for word in ("partial write", "pars", "conflict"))):
            return PointsRefused(said, reason)
        if status >= 500:
            return FleetclockError(f"{said} It was tried {RETRIES + 1} times; see the server's log.")
        return FleetclockError(f"{said} {_ADVICE.get(status, 'Check that timer_results_influxdb_url is its API.')}")


def batches(lines: Iterable[str]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for line in map(str.encode, lines):
        if batch and (len(batch) == BATCH_LINES or size + len(line) > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line) + 1
    if batch:
        yield batch


def _retry_after(reply: Reply) -> float | None:
    """How many seconds the server asks us to wait, if it does."""
    asked = reply.headers.get("retry-after", "").strip()
    return min(float(asked), MAX_RETRY_AFTER_SECONDS) if asked.isdecimal() else None


def _require_readable_ca(server: Server) -> None:
    path = server.ca_path()
    try:
        if path:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        raise FleetclockError(
            f"Cannot use {path} as timer_results_influxdb_ca_cert: {error.strerror}. Name a PEM file on the controller."
        ) from error
