"""Settings of which a run has one value, which it takes from its first host."""

from __future__ import annotations

from typing import Any, Callable, Mapping, NamedTuple

from ..text.printing import some
from .specs import is_secret
from .values import shown, spec_of


class Occasion(NamedTuple):
    changes_hosts: bool = False
    # The run ends in a verdict on which a pipeline stops or goes on.
    judges: bool = False


class Holders(NamedTuple):
    value: Any
    hosts: list[str]


# Whether a host that asks for this value loses a safeguard, given the first host's settings.
Loss = Callable[[Any, Occasion, Mapping[str, Any]], object]


def _harmless(_asked: Any, _occasion: Occasion, _first: Mapping[str, Any]) -> bool:
    return False


def _gate(asked: Any, occasion: Occasion, _first: Mapping[str, Any]) -> object:
    return occasion.judges and asked


def _stricter(name: str) -> Loss:
    return lambda asked, occasion, first: occasion.judges and asked < first[f"timer_results_{name}"]


RUN_WIDE: dict[str, Loss] = {
    "clocksource_incumbent_type": _gate,
    "clocksource_ledger_dir": lambda _asked, occasion, _first: occasion.changes_hosts,
    "timer_bench_cache_dir": _harmless,
    "timer_bench_profile": _harmless,
    **{
        f"timer_results_{name}": _harmless
        for name in ("dir", "run_id", "labels", "resume", "slice", "acknowledgements")
    },
    **{f"timer_results_s3_{name}": _harmless for name in ("url", "endpoint", "runs")},
    **{
        f"timer_results_influxdb_{name}": _harmless
        for name in ("url", "bucket", "org", "token", "username", "password", "ca_cert", "seconds")
    },
    "timer_results_must_publish": lambda asked, _occasion, first: asked and first.get("timer_results_influxdb_url"),
    "timer_results_influxdb_validate_certs": lambda asked, _occasion, first: (
        asked and first.get("timer_results_influxdb_url")
    ),
    "timer_results_baseline_run": _gate,
    "timer_results_baseline_image": _gate,
    "timer_results_strict": _gate,
    **{f"timer_results_{name}": _stricter(name) for name in ("min_slowdown_percent", "bad_runs", "groups_only")},
}

_OUTCOMES = {"timer_bench_profile": "Each host is measured with its own, but the run is filed under the first."}
_VALUES_SHOWN = 4


def disagreement(name: str, holders: list[Holders], *, stops: bool) -> str:
    """`holders` starts with the first host's value."""
    secret = is_secret(name, spec_of(name))
    sides = [
        f"{('another value' if at else 'one value') if secret else shown(value)} for {some(hosts)}"
        for at, (value, hosts) in enumerate(holders[:_VALUES_SHOWN])
    ]
    if len(holders) > _VALUES_SHOWN:
        sides.append(f"{len(holders) - _VALUES_SHOWN} more values")
    outcome = "A run has only one." if stops else _OUTCOMES.get(name, "The run uses the first for all hosts.")
    return f"{name} is {'; '.join(sides)}. {outcome} Give all hosts one value, or run them apart with --limit."
