"""Finds the services that have begun to miss the vDSO with a new image."""

from __future__ import annotations

from typing import Iterator, Mapping, NamedTuple, Sequence, TypedDict

from ...module_utils.records.census import SOURCE
from ...module_utils.records.host_file import HostFile, Run
from ..census.gains import WASTEFUL_CORES, own_cores
from ..census.services import OTHERS, UNKNOWN
from ..text.formats import counted
from .verdicts import VerdictEntry

# A tenth of a finding, so that a service which is only less busy is not taken for a sound one.
_TRACE_CORES = WASTEFUL_CORES / 10
# It was sound if under this share of its hosts had a trace, and misses the vDSO if half of them have.
_SOUND_SHARE = 0.1


class OnImage(TypedDict):
    """One service on the hosts of one image."""

    hosts: int
    # Its cores, on each host where it spends more than a trace for causes of its own.
    missing: dict[str, float]
    remedy: str


# By image, and then by service.
ServicesByImage = dict[str, dict[str, OnImage]]


class RunCensus(NamedTuple):
    run: Run
    images: ServicesByImage


def add_host(images: ServicesByImage, record: HostFile) -> None:
    image = record["host"].get("image")
    if not image or "census" not in record:
        return
    rows = {row["service"]: row for row in record["census"] if row["service"] not in (OTHERS, UNKNOWN)}
    for name in {*rows, *record.get("census_summary", {}).get("running", ())}:
        seen = images.setdefault(image, {}).setdefault(name, OnImage(hosts=0, missing={}, remedy=""))
        seen["hosts"] += 1
        if name in rows and own_cores(rows[name]) >= _TRACE_CORES:
            seen["missing"][record["host"]["name"]] = own_cores(rows[name])
            seen["remedy"] = next(part["remedy"] for part in rows[name]["parts"] if part["cause"] != SOURCE)


def service_regressions(censuses: Sequence[RunCensus], baseline_image: str | None) -> Iterator[VerdictEntry]:
    """Judges the last of the censuses, which are oldest first."""
    for image, services in sorted(censuses[-1].images.items()) if censuses else ():
        for name, now in sorted(services.items()):
            is_wasteful = max(now["missing"].values(), default=0) >= WASTEFUL_CORES
            if not is_wasteful or 2 * len(now["missing"]) < now["hosts"] or image == baseline_image:
                continue
            first = min(place for place, one in enumerate(censuses) if name in one.images.get(image, {}))
            before = _last_seen(name, censuses if baseline_image else censuses[:first], baseline_image)
            hosts = sum(one["hosts"] for one in before.values())
            if sum(len(one["missing"]) for one in before.values()) < _SOUND_SHARE * hosts:
                usual = max(before, key=lambda other: before[other]["hosts"])
                yield _entry(name, image, now, usual, censuses[first].run)


def _last_seen(service: str, censuses: Sequence[RunCensus], only_image: str | None) -> Mapping[str, OnImage]:
    """The service on each image, in the newest of those censuses that has it."""
    found: dict[str, OnImage] = {}
    for census in reversed(censuses):
        for image, services in census.images.items():
            if service in services and only_image in (None, "", image):
                found[image] = services[service]
        if found:
            break
    return found


def _entry(service: str, image: str, now: OnImage, earlier_image: str, first: Run) -> VerdictEntry:
    cores, where = sum(now["missing"].values()), counted(len(now["missing"]), "host")
    return {
        "host": None,
        "kind": "service",
        "message": f"{service} misses the vDSO on the image {image}, and did not on {earlier_image}. "
        f"That costs {cores:,.2f} cores on {where}. {now['remedy']}",
        "group": f"{service} on {image}",
        "image": image,
        "subject": service,
        "service": service,
        "first_bad_run": first["id"],
        "first_bad_started": first["started"],
        "changes": [{"what": "image", "before": earlier_image, "after": image}],
        "hosts": sorted(now["missing"]),
    }
