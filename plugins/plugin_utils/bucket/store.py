"""Objects below a prefix of an S3-compatible bucket."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Iterator, NamedTuple
from urllib.parse import urlsplit

from ...module_utils.errors import FleetclockError
from ..collection import require_library

THREADS = 16
_ADVICE = {
    "NoSuchBucket": "Create the bucket, or correct timer_results_s3_url.",
    "NoCredentialsError": "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, on the controller.",
}
_USUAL_ADVICE = "Check timer_results_s3_endpoint, and that the AWS credentials may list, read and write there."


class Stored(NamedTuple):
    etag: str
    size: int


class Store:
    def __init__(self, url: str, endpoint: str) -> None:
        scheme, _slashes, rest = url.strip().partition("://")
        self._bucket, _slash, prefix = rest.partition("/")
        if scheme != "s3" or not self._bucket or "@" in self._bucket:
            raise FleetclockError("timer_results_s3_url must look like s3://bucket or s3://bucket/prefix.")
        if endpoint and (urlsplit(endpoint).scheme not in ("http", "https") or "@" in endpoint):
            raise FleetclockError("timer_results_s3_endpoint must look like https://host:port, with no login in it.")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")
        self.url = f"s3://{self._bucket}/{self._prefix}"
        self._errors = require_library("botocore.exceptions")
        with self._explained():
            self._client = _client(endpoint)

    def folders(self) -> list[str]:
        found = self._pages("", "CommonPrefixes", Delimiter="/")
        return [entry["Prefix"][len(self._prefix) : -1] for entry in found]

    def objects(self, folder: str) -> dict[str, Stored]:
        """The objects in a folder, by their names within it."""
        start = len(f"{self._prefix}{folder}/")
        found = self._pages(f"{folder}/", "Contents")
        return {entry["Key"][start:]: Stored(entry["ETag"].strip('"'), entry["Size"]) for entry in found}

    def get(self, name: str) -> bytes | None:
        with self._explained(), contextlib.suppress(self._client.exceptions.NoSuchKey):
            return bytes(self._client.get_object(Bucket=self._bucket, Key=self._prefix + name)["Body"].read())
        return None

    def put(self, name: str, content: bytes) -> None:
        kind = {"ContentType": "text/html; charset=utf-8"} if name.endswith(".html") else {}
        with self._explained():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=content, **kind)

    def put_if_absent(self, name: str, content: bytes) -> bytes:
        """Writes an object unless it exists. Of several writers one wins, and all get back what the winner wrote."""
        for _attempt in range(5):
            # Reading first also protects the object on a server that ignores the condition.
            present = self.get(name)
            if present is not None:
                return present
            with self._explained(unless=("PreconditionFailed", "ConditionalRequestConflict")):
                self._client.put_object(Bucket=self._bucket, Key=self._prefix + name, Body=content, IfNoneMatch="*")
        raise FleetclockError(f"{self.url}{name} cannot be read back after writing it. {_USUAL_ADVICE}")

    def _pages(self, below: str, field: str, **options: str) -> list[dict[str, Any]]:
        with self._explained():
            paginator = self._client.get_paginator("list_objects_v2")
            pages = paginator.paginate(Bucket=self._bucket, Prefix=self._prefix + below, **options)
            return [entry for page in pages for entry in page.get(field, [])]

    @contextlib.contextmanager
    def _explained(self, unless: tuple[str, ...] = ()) -> Iterator[None]:
        try:
            yield
        except (self._errors.BotoCoreError, self._errors.ClientError) as error:
            code = (getattr(error, "response", None) or {}).get("Error", {}).get("Code") or type(error).__name__
            if code not in unless:
                raise FleetclockError(f"Cannot use {self.url}: {error}. {_ADVICE.get(code, _USUAL_ADVICE)}") from None


def store_from(url: str, endpoint: str) -> Store | None:
    return Store(url, endpoint) if url else None


def _client(endpoint: str) -> Any:
    # Credentials come from the environment or from files, never from a metadata address.
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    session = require_library("botocore.session").get_session()
    session.get_component("credential_provider").remove("container-role")
    config = require_library("botocore.config").Config(
        connect_timeout=10,
        max_pool_connections=THREADS,
        retries={"mode": "standard"},
        # Many compatible servers reject the checksum trailers that AWS takes.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return session.create_client("s3", endpoint_url=endpoint or None, config=config)
