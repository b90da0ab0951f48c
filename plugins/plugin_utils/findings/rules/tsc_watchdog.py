"""The rule about a TSC that the kernel takes on trust."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.situation import situation_of
from ....module_utils.records.host_file import HostFile
from ..finding import Finding, rule


@rule(
    {
        "tsc-unwatched": "The kernel does not check the TSC against another clock, so a quiet log proves nothing.",
    }
)
def tsc_unwatched(record: HostFile) -> Iterator[Finding]:
    host = situation_of(record)
    if host.current == "tsc" and host.tsc_unwatched and not host.tsc_lost:
        yield Finding(
            "tsc-unwatched",
            "info",
            "The kernel does not check the TSC against another clock, so a quiet log proves nothing about it.",
            f"{host.tsc_unwatched}.",
            "This alone calls for no change. Let the benchmark playbook check the counter, and watch NTP's frequency.",
        )
