"""Sends lines to InfluxDB, and explains it when the server will not take them."""

from __future__ import annotations

import gzip
import ssl
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

from influxdb_client import InfluxDBClient
from influxdb_client.rest import ApiException
from urllib3 import exceptions
from urllib3.util import Retry

from ...module_utils.errors import FleetclockError
from ...module_utils.influx.server import Server

BATCH_LINES = 5000
# 3.x takes 10 MiB in a request by default.
BATCH_BYTES = 4 * 1024 * 1024
TIMEOUT_SECONDS = 30
RETRIES = 5
MAX_RETRY_AFTER_SECONDS = 60
_PASSING_FAULTS = frozenset((429, *range(500, 600)))
_ADVICE = {
    401: "Check timer_results_influxdb_token, or _username and _password.",
    403: "Give these credentials the right to write to the bucket.",
    404: "Check timer_results_influxdb_url, _bucket and _org; the monitoring playbook creates the bucket.",
    429: "Wait until the server is less busy.",
}


class PointsRefused(FleetclockError):
    """The server works, but did not take some points of one batch."""

    @property
    def too_old(self) -> bool:
        return any(words in str(self) for words in ("retention policy", "retention period"))


class _Retry(Retry):
    def get_retry_after(self, response: Any) -> float | None:
        try:
            asked = super().get_retry_after(response)
        except exceptions.InvalidHeader:
            return None
        return asked and min(asked, MAX_RETRY_AFTER_SECONDS)


class Writer:
    def __init__(self, server: Server, *, backoff_seconds: float = 0.5) -> None:
        self._server = server
        # Every version has /write, but 2.x finds a bucket through it only by a mapping.
        self._use_v2 = bool(server.org and not server.password)
        retry = _Retry(
            total=RETRIES,
            connect=2,
            read=2,
            other=0,
            # A redirect would take the credentials elsewhere.
            redirect=0,
            raise_on_redirect=False,
            # Sending a batch twice is harmless, as its points overwrite themselves.
            allowed_methods=None,
            status_forcelist=_PASSING_FAULTS,
            raise_on_status=False,
            backoff_factor=backoff_seconds,
        )
        self._client = InfluxDBClient(
            server.url,
            timeout=TIMEOUT_SECONDS * 1000,
            verify_ssl=server.validate_certs,
            ssl_ca_cert=_checked_ca(server.ca_cert),
            retries=retry,
        )

    def close(self) -> None:
        self._client.close()

    def write(self, batch: Sequence[bytes]) -> None:
        status, answer = self._post(batch)
        if status == 404 and self._use_v2 and not answer.lstrip().startswith("{"):
            # Before 1.8 there is no such path. A server that has it answers in JSON.
            self._use_v2 = False
            self.write(batch)
        elif status == 413 and len(batch) > 1:
            self.write(batch[: len(batch) // 2])
            self.write(batch[len(batch) // 2 :])
        elif not (200 <= status < 300 and not answer.strip()):
            raise self._refusal(status, self._server.quote(answer))

    def _post(self, batch: Sequence[bytes]) -> tuple[int, str]:
        server = self._server
        target = {"org": server.org, "bucket": server.bucket} if self._use_v2 else {"db": server.bucket}
        headers = {"Content-Type": "text/plain; charset=utf-8", "Content-Encoding": "gzip", **server.authorization()}
        try:
            # The client's write_api knows only the 2.x path.
            response = self._client.api_client.call_api(
                "/api/v2/write" if self._use_v2 else "/write",
                "POST",
                query_params=[*target.items(), ("precision", "ns")],
                header_params=headers,
                body=gzip.compress(b"\n".join(batch), compresslevel=1),
                _preload_content=False,
                _return_http_data_only=True,
            )
            return response.status, response.data.decode(errors="replace")
        except ApiException as error:
            if not error.status:
                raise self._unreachable(exceptions.SSLError(error.reason)) from None
            return error.status, error.body.decode(errors="replace")
        except exceptions.HTTPError as error:
            raise self._unreachable(error) from None

    def _refusal(self, status: int, reason: str) -> FleetclockError:
        said = f"InfluxDB at {self._server.url} answered {status}: {reason or 'no reason given'}."
        if status == 422 or (status == 400 and any(word in reason for word in ("partial write", "pars", "conflict"))):
            return PointsRefused(said)
        if status >= 500:
            return FleetclockError(f"{said} It was tried {RETRIES + 1} times; see the server's log.")
        return FleetclockError(f"{said} {_ADVICE.get(status, 'Check that timer_results_influxdb_url is its API.')}")

    def _unreachable(self, error: exceptions.HTTPError) -> FleetclockError:
        cause = (error.reason if isinstance(error, exceptions.MaxRetryError) else None) or error
        if isinstance(cause, exceptions.SSLError):
            advice = "Check that it speaks TLS under that name; give a private CA in timer_results_influxdb_ca_cert."
        else:
            advice = "Check that it is running, and that timer_results_influxdb_url is right."
        reason = self._server.quote(str(cause.__cause__ or cause))
        return FleetclockError(f"Cannot reach InfluxDB at {self._server.url}: {reason}. {advice}")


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


def _checked_ca(name: str) -> str | None:
    if not name:
        return None
    path = Path(name).expanduser().absolute()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        raise FleetclockError(
            f"Cannot use {path} as timer_results_influxdb_ca_cert: {error.strerror}. Name a PEM file on the controller."
        ) from error
    return str(path)
