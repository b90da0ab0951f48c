"""The report's opening: the verdict on the fleet, and what to do about it."""

from __future__ import annotations

from collections import defaultdict
from statistics import median
from typing import Any

from ..findings.finding import rank
from .fleet import Fleet, Host
from .formats import counted, nanoseconds


def verdict_sentence(fleet: Fleet) -> str:
    total, silent = len(fleet.hosts), fleet.count("failed", "unreachable")
    troubled = total - fleet.count("ok")
    answered = [host for host in fleet.hosts if host.facts["status"] == "ok"]
    costs = [host.cost for host in answered if host.cost is not None]
    sentences = []
    if troubled:
        sentences.append(f"{troubled:,} of {counted(total, 'host')} need{'s' * (troubled == 1)} attention.")
    elif answered:
        sentences.append(f"No clock problem found on {counted(len(answered), 'host')}.")
    if costs:
        where = " on the median host" if len(costs) > 1 else ""
        sentences.append(f"Reading the time costs {nanoseconds(median(costs))}{where}.")
    if silent:
        sentences.append(f"{counted(silent, 'host')} failed or could not be reached.")
    if fleet.unreadable:
        sentences.append(f"{counted(len(fleet.unreadable), 'host file')} could not be read.")
    return " ".join(sentences)


def section(fleet: Fleet) -> dict[str, Any]:
    costs = [host.cost for host in fleet.hosts if host.cost is not None]
    return {
        "sentences": [f"{sentence.rstrip('.')}." for sentence in verdict_sentence(fleet).split(". ")],
        "level": "failed" if fleet.unreadable or not fleet.hosts else fleet.hosts[0].level,
        "costs": costs,
        "median_cost": median(costs) if costs else None,
        "by_syscall": sum(host.path == "syscall" for host in fleet.hosts),
        "findings": _findings(fleet),
        "silent": [host for host in fleet.hosts if host.facts["status"] != "ok"],
    }


def _findings(fleet: Fleet) -> list[tuple[dict[str, Any], list[Host]]]:
    """Each kind of finding once, as the worst host has it, with all the hosts that share it."""
    examples: dict[tuple[str, str], dict[str, Any]] = {}
    hosts: dict[tuple[str, str], dict[int, Host]] = defaultdict(dict)
    for host in fleet.hosts:
        for finding in host.record["findings"]:
            kind = finding["id"], finding["severity"]
            examples.setdefault(kind, finding)
            hosts[kind][host.number] = host
    kinds = sorted(examples, key=lambda kind: (-rank(kind[1]), -len(hosts[kind])))
    return [(examples[kind], list(hosts[kind].values())) for kind in kinds]
