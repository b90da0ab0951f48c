"""Choosing a few hosts of each instance type, so that the rest of a fleet in service stays undisturbed."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from typing import Iterable, Mapping

from ...module_utils.records.host import type_of
from ...module_utils.records.host_file import HostFile


def outside_their_samples(records: Iterable[HostFile], sizes: Mapping[str, int]) -> set[str]:
    """Hosts that ask for the same size are sampled among themselves. One that asks for 0 is always measured."""
    asking: dict[int, list[HostFile]] = defaultdict(list)
    for record in records:
        asking[sizes[record["host"]["name"]]].append(record)
    return {record["host"]["name"] for size, alike in asking.items() if size for record in left_out(alike, size)}


def left_out(records: Iterable[HostFile], size: int) -> list[HostFile]:
    """The healthy hosts outside the sample. The choice hangs on names alone, so the same hosts build a history."""
    types: dict[tuple[str | None, int | None], list[HostFile]] = defaultdict(list)
    for record in records:
        host = record["host"]
        if host["status"] == "ok" or record["measurements"]:
            # A CPU model alone does not tell a small guest from a large one.
            types[type_of(host), None if host.get("instance_type") else host.get("cpus")].append(record)
    return [record for alike in types.values() for record in sorted(alike, key=_rank)[size:]]


def _rank(record: HostFile) -> tuple[bool, bytes]:
    # A digest rather than the name, which would favour the first rack.
    return not record["measurements"], hashlib.sha256(record["host"]["name"].encode()).digest()
