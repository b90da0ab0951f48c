"""Each host's counter, the doubtful ones first."""

from __future__ import annotations

from collections import Counter

from .fleet import Context, Fleet

MAX_HOSTS = 25
# Worst first, with the CSS class of each.
VERDICTS = {"faulty": "critical", "inconclusive": "warning", "sound": "ok"}


def section(fleet: Fleet) -> Context | None:
    checked = [
        (host, counter)
        for verdict in VERDICTS
        for host in fleet.hosts
        for counter in [host.record.get("counter")]
        if counter and counter.get("verdict") == verdict
    ]
    if not checked:
        return None
    return {
        "levels": VERDICTS,
        "counts": Counter(counter["verdict"] for _host, counter in checked),
        "checked": checked[:MAX_HOSTS],
        "left_out": max(len(checked) - MAX_HOSTS, 0),
    }
