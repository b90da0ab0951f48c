"""Alert rules, as Grafana reads them from a file. The SDK's builders make the HTTP API's shape, which differs."""

from __future__ import annotations

from typing import Any

from .kit.influxql import BASIC, IN_USE, NOT_WEAK, PROVISIONED_UID, REFERENCE_CALL, SLOWDOWN_RATIO, Query, where

# Two weekly runs: a host alerts until a later run clears it, or until it has been gone this long.
STATE_DAYS = 15
HISTORY_DAYS = 35
_EXPRESSION = "__expr__"
_REFERENCE = f"\"benchmark\" = '{REFERENCE_CALL}'"


def alert_file() -> dict[str, Any]:
    rules = [
        _rule(
            "fallback",
            "Clocksource fell back",
            "{{ $labels.host }} has lost the TSC, or runs on a source of last resort. Run the audit playbook on it.",
            f'SELECT last("fell_back") FROM "timer_host" {where()} GROUP BY "host"',
            page="host-detail",
        ),
        _rule(
            "syscall",
            "Clock reads are system calls",
            "Every clock read on {{ $labels.host }} enters the kernel. Run the compare playbook on it.",
            f'SELECT last("syscall_reads") FROM "timer_host" {where()} GROUP BY "host"',
            page="host-detail",
        ),
        _rule(
            "slowdown",
            "Clock reads got slower",
            'A clock read on {{ $labels.host }} costs {{ printf "%.2f" $values.B.Value }} times the usual.',
            f"""SELECT last("median_ns") / median("median_ns") FROM "timer_call"
                {where(_REFERENCE, BASIC, IN_USE, NOT_WEAK)}
                GROUP BY "host", "instance_type" """,
            page="regression-review",
            above=SLOWDOWN_RATIO,
            days=HISTORY_DAYS,
        ),
        _rule(
            "regressions",
            "The regression check failed",
            "The newest run that was checked has {{ $values.B.Value }} regressions that nobody has acknowledged.",
            f'SELECT last("run_regressions") FROM "timer_host" {where()}',
            page="regression-review",
        ),
    ]
    group = {"orgId": 1, "name": "fleetclock", "folder": "fleetclock", "interval": "10m", "rules": rules}
    return {"apiVersion": 1, "groups": [group]}


def _rule(
    name: str, title: str, summary: str, query: str, *, page: str, above: float = 0, days: int = STATE_DAYS
) -> dict[str, Any]:
    threshold = [{"evaluator": {"type": "gt", "params": [above]}}]
    return {
        "uid": f"fleetclock-{name}",
        "title": title,
        "condition": "C",
        "data": [
            _step("A", PROVISIONED_UID, Query(query).to_json(), seconds=days * 86400),
            _step("B", _EXPRESSION, {"type": "reduce", "expression": "A", "reducer": "last"}),
            _step("C", _EXPRESSION, {"type": "threshold", "expression": "B", "conditions": threshold}),
        ],
        "dashboardUid": f"fleetclock-{page}",
        "panelId": 1,
        # Nothing changes between runs, so there is no point in waiting, and no data is no news.
        "for": "0s",
        "noDataState": "OK",
        "execErrState": "Error",
        "annotations": {"summary": summary},
        "labels": {"service": "fleetclock", "severity": "warning"},
    }


def _step(name: str, source: str, model: dict[str, Any], seconds: int = 0) -> dict[str, Any]:
    reference = {"type": _EXPRESSION if source == _EXPRESSION else "influxdb", "uid": source}
    return {
        "refId": name,
        "datasourceUid": source,
        "relativeTimeRange": {"from": seconds, "to": 0},
        "model": {**model, "refId": name, "datasource": reference},
    }
