"""What dashboards and alerts need to know of a host, and InfluxQL cannot work out."""

from __future__ import annotations

from ...module_utils.kernel.sources import SLOW
from ...module_utils.records.host_file import HostFile
from ...module_utils.records.measurement import Measurement
from ..runs.headline import headline
from ..runs.host_file import current_clocksource, is_change
from .line import fingerprint


def in_use(record: HostFile, measurement: Measurement) -> bool:
    """Whether a measurement is of the source that the host runs on, and not one that a comparison only tried."""
    current = current_clocksource(record)
    if current is None:
        return bool(record["run"].get("kind", "benchmark") == "benchmark")
    return bool(measurement.get("clocksource", current) == current)


def switched(record: HostFile) -> bool:
    """Whether a tune or a revert left the host well, and on another source."""
    change, current = record.get("change", {}), current_clocksource(record)
    return bool(change.get("outcome") == "changed" and current and current != change.get("before"))


def state(record: HostFile) -> dict[str, int]:
    """A host's state as numbers. What this run could not tell is left out, so that the last known value stands."""
    current = current_clocksource(record)
    known = {"ok": record["host"]["status"] == "ok", "syscall_reads": _reads_by_syscall(record)}
    # A change run does not read the kernel's log, so on any other source it cannot tell whether the TSC was lost.
    if current and (not is_change(record["run"]) or current == "tsc" or current in SLOW):
        known["fell_back"] = current in SLOW or _lost_the_tsc(record)
    # InfluxQL finds a change only in a number.
    texts = {"kernel": record["host"].get("kernel"), "image": record["host"].get("image"), "clocksource": current}
    return {
        **{name: int(value) for name, value in known.items() if value is not None},
        **{f"{name}_crc": fingerprint(str(text)) for name, text in texts.items() if text},
    }


def _lost_the_tsc(record: HostFile) -> bool:
    # The finding is mere information where the operator turned the TSC off and the source in use is sound.
    return any(finding["id"] == "tsc-unstable" and finding["severity"] != "info" for finding in record["findings"])


def _reads_by_syscall(record: HostFile) -> bool | None:
    call = headline(record)
    path = call.get("path") if call and in_use(record, call) else record.get("audit", {}).get("path")
    return bool(path == "syscall") if path else None
