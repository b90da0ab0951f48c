"""What an argument spec cannot say of a value. A ValueError completes the sentence "It must be ..."."""

from __future__ import annotations

import posixpath
import re
from typing import Any, Callable

from ...module_utils.profiling.options import problems as profile_problems
from ...module_utils.records.measurement import LANGUAGES
from ..bench.jvms import ALL

Limit = Callable[[Any], Any]

_DAY = 86400
_PERSIST = {
    **dict.fromkeys(("cmdline", "true", "yes"), "cmdline"),
    "unit": "unit",
    **dict.fromkeys(("none", "false", "no"), "none"),
}


def _such_that(holds: Callable[[Any], object], wanted: str) -> Limit:
    def limit(value: Any) -> Any:
        if not holds(value):
            raise ValueError(wanted)
        return value

    return limit


def _between(least: int, most: int) -> Limit:
    return _such_that(lambda value: least <= value <= most, f"from {least} to {most}")


def _persist_method(value: Any) -> str:
    method = _PERSIST.get(str(value).lower())
    if method is None:
        raise ValueError("cmdline, unit or none")
    return method


def _names(values: list[str]) -> list[str]:
    return [value.strip() for value in values if value.strip()]


def _is_full_path(path: str) -> bool:
    return path.startswith(("/", "~"))


def _textfile_dir(path: str) -> str:
    """A unit file and a crontab can quote anything else."""
    if not (path.startswith("/") and path.strip("/.") and path.isprintable()) or "\\" in path or len(path) > 250:
        raise ValueError(
            "the absolute path of a folder below /, of up to 250 characters, on one line, with no backslash"
        )
    return posixpath.normpath(path)


def _host_labels(labels: dict[object, object]) -> dict[str, str]:
    texts = {str(name): str(value) for name, value in labels.items() if value not in (None, "")}
    are_plain = not any(isinstance(value, (dict, list)) for value in labels.values())
    if len(texts) > 8 or not are_plain or not all(name and len(name + text) <= 200 for name, text in texts.items()):
        raise ValueError("up to eight labels, each a name and one plain value, together of up to 200 characters")
    return texts


_TYPE_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,62}")
_NOT_NEGATIVE = _such_that(lambda value: value >= 0, "0 or more")

# Each takes a value of the declared type, and returns it in its one form.
LIMITS: dict[str, Limit] = {
    "clocksource_persist": _persist_method,
    "clocksource_compare": _names,
    "clocksource_write_off": _names,
    "clocksource_soak_seconds": _between(1, _DAY),
    "clocksource_rollback_seconds": _between(1, _DAY),
    "clocksource_health_attempts": _between(1, 1000),
    "clocksource_health_timeout_seconds": _between(1, _DAY),
    "clocksource_reboot_timeout_seconds": _between(1, _DAY),
    "clocksource_hold_seconds": _between(0, 7 * _DAY),
    "clocksource_batch_max": _between(0, 10_000),
    "clocksource_max_hosts": _NOT_NEGATIVE,
    "clocksource_window_minutes": _NOT_NEGATIVE,
    "timer_bench_languages": _such_that(lambda names: names and set(names) <= set(LANGUAGES), "c, java or both"),
    "timer_bench_max_workers": _NOT_NEGATIVE,
    "timer_bench_census_seconds": _between(0, 300),
    "timer_bench_sample": _NOT_NEGATIVE,
    "timer_bench_timeout": _NOT_NEGATIVE,
    "timer_bench_lock_seconds": _NOT_NEGATIVE,
    "timer_bench_work_dir": _such_that(_is_full_path, "an absolute path, or start with ~/"),
    "timer_bench_jvms": _such_that(
        lambda jvms: all(jvm == ALL or _is_full_path(jvm) for jvm in jvms),
        f"a list of the word {ALL}, or of the full path of each JVM's home or bin/java",
    ),
    "timer_bench_jvm_flags": _such_that(
        lambda flags: all(flag.startswith("-") for flag in flags),
        "a list of flags that each start with a dash, as in --add-opens=VALUE",
    ),
    "timer_results_host_labels": _host_labels,
    "timer_results_max_unreachable_percent": _between(0, 100),
    "timer_results_s3_runs": _NOT_NEGATIVE,
    "timer_results_influxdb_seconds": _NOT_NEGATIVE,
    "timer_results_min_slowdown_percent": _between(1, 10_000),
    "timer_results_bad_runs": _between(1, 10),
    "timer_launch_types": _such_that(lambda names: all(map(_TYPE_NAME.fullmatch, names)), "like m7i.large,c7i.large"),
    "timer_launch_incumbent_type": _such_that(lambda name: not name or _TYPE_NAME.fullmatch(name), "like m5.large"),
    "timer_launch_count": _between(1, 100),
    "timer_launch_max_instances": _between(1, 500),
    "timer_launch_minutes": _between(1, 1440),
    "timer_monitoring_retention_days": _NOT_NEGATIVE,
    "timer_watch_textfile_dir": _textfile_dir,
}

# Checks of a role's options together. The profiler's are in code for hosts, since its module makes them too.
JOINT_PROBLEMS: dict[str, Callable[[Any], list[str]]] = {"timer_profile": profile_problems}

# A JVM's flag can hold commas.
SEPARATED_BY_SPACES = ("timer_bench_jvm_flags",)
