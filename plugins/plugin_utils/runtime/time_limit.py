"""An overall limit on talking to InfluxDB. A socket's own limit starts afresh with every byte."""

from __future__ import annotations

from typing import ContextManager

from ...module_utils.errors import FleetclockError
from .watchdog import watched

# A server that is busy may ask for five pauses of a minute. A sound one takes a host's points in a tenth of this.
_LEAST_SECONDS, _SECONDS_A_HOST = 330, 0.25


def influxdb_limit(seconds: float, host_files: int = 0) -> ContextManager[None]:
    """With 0 seconds, the limit grows with the work."""
    if seconds < 0:
        raise FleetclockError("timer_results_influxdb_seconds is negative. Give seconds, or 0 for the usual limit.")
    seconds = seconds or _LEAST_SECONDS + _SECONDS_A_HOST * host_files
    message = (
        f"InfluxDB had not finished after {seconds:.0f} s. Check the server and the way to it, or raise "
        "timer_results_influxdb_seconds."
    )
    return watched(lambda _seconds: None, limit=seconds, otherwise=message)
