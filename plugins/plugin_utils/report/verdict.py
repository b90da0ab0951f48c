"""The verdict on a run, in a few sentences. One count covers findings, regressions and hosts that gave no answer."""

from __future__ import annotations

from statistics import median

from ..regressions.summary import headline as regression_headline
from ..runs.host_file import is_change
from ..text.formats import counted, nanoseconds
from . import change, profile, qualification
from .fleet import LEVELS, TIME_SYNC, Fleet


def sentences(fleet: Fleet) -> list[str]:
    """The first is the headline."""
    if is_change(fleet.run):
        return change.sentences(fleet)
    total, troubled = len(fleet.hosts), len(fleet.hosts) - fleet.count("ok")
    costs = [host.cost for host in fleet.hosts if host.cost is not None]
    said = [qualification.sentence(fleet), profile.sentence(fleet)]
    if troubled:
        said.append(f"{troubled:,} of {counted(total, 'host')} need{'s' * (troubled == 1)} attention.")
    elif total and not (_has_regressed(fleet) or _awaits_judging(fleet)):
        accepted = any(host.accepted for host in fleet.hosts)
        said.append(f"No clock problem found on {counted(total, 'host')}{', beyond those accepted' * accepted}.")
    if fleet.verdicts:
        said.append(regression_headline(fleet.verdicts))
    if costs:
        where = " on the median host" if len(costs) > 1 else ""
        said.append(f"Reading the time costs {nanoseconds(median(costs))}{where}.")
    if silent := fleet.count("failed", "unreachable"):
        said.append(f"{counted(silent, 'host')} failed or could not be reached.")
    if fleet.unreadable:
        said.append(f"{counted(len(fleet.unreadable), 'host file')} could not be read.")
    return [text for text in said if text] or ["The run has no hosts."]


def level(fleet: Fleet) -> str:
    if is_change(fleet.run):
        return change.level(fleet)
    if fleet.unreadable or not fleet.hosts or _has_regressed(fleet):
        return "failed"
    return min(
        fleet.hosts[0].level,
        qualification.level(fleet),
        "warning" if _awaits_judging(fleet) else "ok",
        key=LEVELS.index,
    )


def time_sync_sentence(fleet: Fleet) -> str:
    """Empty unless a host has a warning about it."""
    adrift = sum(
        any(found["id"] == TIME_SYNC and found["severity"] != "info" for found in host.findings) for host in fleet.hosts
    )
    return f"Apart from that, {counted(adrift, 'host')} {'is' if adrift == 1 else 'are'} not in step with NTP." * bool(
        adrift
    )


def _has_regressed(fleet: Fleet) -> bool:
    return bool(fleet.verdicts and fleet.verdicts["regressions"])


def _awaits_judging(fleet: Fleet) -> bool:
    return not all(host.is_judged for host in fleet.hosts)
