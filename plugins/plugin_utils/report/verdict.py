"""The report's opening: the verdict on the fleet, and what to do about it."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from statistics import median

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import FindingRecord
from ..findings.finding import rank
from ..qualifying.outcome import read_outcome
from ..regressions.summary import headline as regression_headline
from ..regressions.verdicts import read_verdicts
from ..text.formats import counted, nanoseconds
from .fleet import Context, Fleet, Host


def verdict_sentence(fleet: Fleet) -> str:
    return " ".join([*_failed_gates(fleet), *_about_hosts(fleet)])


def _failed_gates(fleet: Fleet) -> list[str]:
    """Healthy hosts can still be slower than they were, or than the incumbent type."""
    sentences = []
    # Each file's own section says if it is damaged.
    with suppress(FleetclockError):
        verdicts = read_verdicts(fleet.folder.path)
        if verdicts and verdicts["regressions"]:
            sentences.append(regression_headline(verdicts))
    with suppress(FleetclockError):
        outcome = read_outcome(fleet.folder.path)
        refused = sum(entry["verdict"] == "fail" for entry in outcome["types"]) if outcome else 0
        if refused:
            sentences.append(f"{counted(refused, 'instance type')} did not qualify.")
    return sentences


def _about_hosts(fleet: Fleet) -> list[str]:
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
    return sentences


def section(fleet: Fleet) -> Context:
    costs = [host.cost for host in fleet.hosts if host.cost is not None]
    gates = _failed_gates(fleet)
    return {
        "sentences": [*gates, *_about_hosts(fleet)],
        "level": "failed" if gates or fleet.unreadable or not fleet.hosts else fleet.hosts[0].level,
        "costs": costs,
        "median_cost": median(costs) if costs else None,
        "by_syscall": sum(host.path == "syscall" for host in fleet.hosts),
        "findings": shared_findings(fleet),
        "silent": [host for host in fleet.hosts if host.facts["status"] != "ok"],
    }


def shared_findings(fleet: Fleet) -> list[tuple[FindingRecord, list[Host]]]:
    """Each kind of finding once, as the worst host has it, with all the hosts that share it."""
    examples: dict[tuple[str, str], FindingRecord] = {}
    hosts: dict[tuple[str, str], dict[int, Host]] = defaultdict(dict)
    for host in fleet.hosts:
        for finding in host.record["findings"]:
            kind = finding["id"], finding["severity"]
            examples.setdefault(kind, finding)
            hosts[kind][host.number] = host
    kinds = sorted(examples, key=lambda kind: (-rank(kind[1]), -len(hosts[kind])))
    return [(examples[kind], list(hosts[kind].values())) for kind in kinds]
