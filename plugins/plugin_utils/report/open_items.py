"""What a run leaves open, and what is still open across runs. An item closes when a newer run could see it."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator, Sequence, TypedDict
from urllib.parse import unquote

from ..commands import Invocation
from ..findings.finding import Rule, rank
from ..findings.judging import LOST_AT_BOOT, UNHEEDED
from ..findings.rules import measured
from ..regressions.verdicts import VerdictEntry
from ..runs.host_file import is_change, place_in_time
from ..text.formats import counted, slowdown
from ..text.printing import some
from .fleet import LEVELS, NOT_CHECKED, FleetView, HostView, StillOpen

RETIRED_AFTER_DAYS = 14
# What a run must have seen of a host to raise a finding again. _sight_for() has the other findings.
_SIGHTS = {
    **{name: "costs" for rule in vars(measured).values() if isinstance(rule, Rule) for name in rule.ids},
    "outlier": "costs",
    "scaling-ceiling": "workers",
    "noisy-neighbours": "workers",
    "clock-heavy": "profile",
    "service-misses-vdso": "census",
    "service-pays-for-source": "source",
    **dict.fromkeys(("syscall-fallback", "slow-clocksource", "not-as-declared", UNHEEDED), "source"),
}
_REGRESSION_SIGHTS = {"scaling": "gate with workers", "service": "verdict"}
_WITHOUT_A_RATIO = {
    "clocksource": "A worse clocksource",
    "syscall": "Reading the time by system call",
    "service": "A service that misses the vDSO",
}


class OpenItem(TypedDict):
    # A finding's id, or the like.
    about: str
    level: str
    text: str
    # What a newer run must see of a host to close it there.
    sight: str
    hosts: list[str]


class SeenAlike(TypedDict):
    """Hosts of which a run saw the same things."""

    sights: list[str]
    hosts: list[str]


class RunOutlook(TypedDict):
    """What one run saw, and what it left open."""

    id: str
    started: str
    # Empty if it is not known.
    inventory: str
    has_whole_inventory: bool
    seen: list[SeenAlike]
    open: list[OpenItem]


def outlook_of(fleet: FleetView) -> RunOutlook:
    outlook = blank_outlook(fleet.folder.id, fleet.run.get("started", ""))
    if fleet.kind == "qualify":
        # Its hosts are thrown away.
        return outlook
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for host in fleet.hosts:
        alike[tuple(_sights_of(host, fleet))].append(host.name)
    outlook["seen"] = [SeenAlike(sights=list(sights), hosts=names) for sights, names in alike.items()]
    outlook["open"] = [*slowdowns(fleet), *_of_hosts(fleet), *_of_run(fleet)]
    command = Invocation.of_run(fleet.folder)
    sources = [option["words"] for option in command.options if option["name"] == "--inventory"]
    # A playbook of the user's own may choose among the hosts.
    if command.playbooks and command.our_tune and all(sources) and not is_change(fleet.run):
        outlook["inventory"] = repr([command.folder, command.environment, *sources])
        is_limited = any(option["name"] == "--limit" for option in command.options)
        outlook["has_whole_inventory"] = not is_limited and not fleet.unreadable
    return outlook


def blank_outlook(run: str, started: str) -> RunOutlook:
    return RunOutlook(id=run, started=started, inventory="", has_whole_inventory=False, seen=[], open=[])


def _sights_of(host: HostView, fleet: FleetView) -> list[str]:
    if host.facts["status"] != "ok":
        return []
    record = host.record
    is_audited = "audit" in record or fleet.kind == "audit"
    is_judged = bool(fleet.verdicts) and not any(doubt.is_of_gate for doubt in host.doubts)
    saw = {
        "host": True,
        "change": "change" in record,
        "audit": is_audited,
        "boot": is_audited and not record.get("audit", {}).get("next_boot", {}).get("problem"),
        "source": is_audited or host.most_workers > 0,
        "benchmark": fleet.kind == "benchmark",
        "costs": host.most_workers > 0,
        "workers": host.most_workers > 1,
        "profile": "profile" in record,
        "census": "census" in record,
        "verdict": bool(fleet.verdicts),
        "gate": is_judged and host.most_workers > 0,
        "gate with workers": is_judged and host.most_workers > 1,
    }
    return [sight for sight, could_see in saw.items() if could_see]


def _sight_for(finding: str, sights: Sequence[str]) -> str:
    """The narrowest of what its own run saw that a finding can stem from."""
    wanted = [_SIGHTS.get(finding), "audit", "source"]
    if finding in LOST_AT_BOOT:
        wanted.insert(0, "boot")
    return next((sight for sight in wanted if sight and sight in sights), "host")


def _points_of(host: HostView, fleet: FleetView) -> Iterator[tuple[str, str, str, str]]:
    """Yields what each open point of a host is about, its level, its sight and its text. Regressions are left out."""
    need = host.need
    if need and need.about in ("drained", "sick"):
        yield need.about, need.level, "change", need.cause
    elif need and host.facts["status"] != "ok":
        yield need.about, need.level, fleet.kind if fleet.kind in ("audit", "benchmark") else "host", need.cause
    for found in host.findings:
        if rank(found["severity"]) and found["id"] != "regression":
            level = "critical" if found["severity"] == "critical" else "warning"
            yield found["id"], level, _sight_for(found["id"], _sights_of(host, fleet)), found["message"]
    for doubt in host.doubts:
        if doubt.is_of_gate:
            yield doubt.words, doubt.level, "gate" if doubt.level == "suspect" else "verdict", doubt.text


def _of_hosts(fleet: FleetView) -> Iterator[OpenItem]:
    alike: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    for host in fleet.hosts:
        for about, level, sight, text in _points_of(host, fleet):
            alike[about, level, sight].setdefault(host.name, text)
    for (about, level, sight), texts in alike.items():
        (text, _count), *others = Counter(texts.values()).most_common(2)
        if others:
            text = f"For example: {text}"
        yield OpenItem(about=about, level=level, text=text, sight=sight, hosts=list(texts))


def _of_run(fleet: FleetView) -> Iterator[OpenItem]:
    if fleet.is_unchecked:
        names = [host.name for host in fleet.hosts]
        yield OpenItem(about="not judged", level="unjudged", text=NOT_CHECKED, sight="verdict", hosts=names)
    if fleet.unreadable:
        known = {fleet.folder.host_path(host.name).name for host in fleet.hosts}
        names = [unquote(path.stem) for path in fleet.folder.host_paths() if path.name not in known]
        text = f"{counted(len(fleet.unreadable), 'host file')} could not be read."
        yield OpenItem(about="unreadable", level="failed", text=text, sight="source", hosts=names)


def slowdowns(fleet: FleetView) -> list[OpenItem]:
    """A run's regressions, one item for each image, with the largest slowdown first."""
    of_image: dict[str | None, list[VerdictEntry]] = defaultdict(list)
    for entry in sorted(fleet.regressions, key=lambda entry: -(entry.get("ratio") or 0)):
        of_image[entry.get("image")].append(entry)
    items = []
    for entries in of_image.values():
        names = sorted({name for entry in entries for name in fleet.names_in(entry)})
        kinds = {entry["kind"] for entry in entries}
        sight = _REGRESSION_SIGHTS.get(kinds.pop(), "gate") if len(kinds) == 1 else "gate"
        items.append(OpenItem(about="regression", level="failed", text=_told(entries), sight=sight, hosts=names))
    return items


def _told(entries: Sequence[VerdictEntry]) -> str:
    """Says how large the regressions of one image are, where they are, and since when."""
    ratios = [ratio for entry in entries if (ratio := entry.get("ratio"))]
    text = _WITHOUT_A_RATIO.get(entries[0]["kind"], "A regression")
    if ratios:
        text = slowdown(max(ratios))
        if slowdown(min(ratios)) != text:
            text = f"Up to {text}"
    if image := entries[0].get("image"):
        text += f" on the image {image}"
    if types := sorted({kind for entry in entries if (kind := entry.get("instance_type"))}):
        text += f", on {some(types, 6)}"
    dated = [entry for entry in entries if entry.get("first_bad_run")]
    if dated:
        first = min(dated, key=lambda entry: entry.get("first_bad_started") or "")
        run, day = str(first["first_bad_run"]), (first.get("first_bad_started") or "")[:10]
        text += f", since the run {run}"
        if day not in run:
            text += f" of {day}"
    return f"{text}."


def still_open(outlooks: Sequence[RunOutlook]) -> list[StillOpen]:
    """All that is open across runs, worst first. `outlooks` are newest first."""
    newer, found = _Newer(place_in_time(outlooks[0]["started"])), []
    for outlook in outlooks:
        newer.note_hosts(outlook)
        for item in outlook["open"]:
            names = newer.open_hosts(item)
            # A run with no readable file has no date, so no run is known to be newer.
            if not outlook["started"]:
                names = item["hosts"]
            if names:
                found.append(StillOpen(outlook["id"], item["about"], item["level"], item["text"], names))
        newer.note_sights(outlook)
    return sorted(found, key=lambda one: (one.about != "regression", LEVELS.index(one.level)))


def reported(root: Path, runs: Sequence[str]) -> set[str]:
    """Those of the runs that have a report to link to."""
    return {run for run in runs if (root / run / "report.html").exists()}


class _Newer:
    """What is known from the runs that are newer than the one at hand."""

    def __init__(self, now: float) -> None:
        self._now = now
        self._listed: set[str] = set()
        self._retired: set[str] = set()
        self._whole_inventories: set[str] = set()
        self._seen: dict[str, set[str]] = defaultdict(set)
        self._told: dict[str, set[str]] = defaultdict(set)

    def note_hosts(self, outlook: RunOutlook) -> None:
        """Retires the hosts that a newer run of their whole inventory lacks, or that no run has had for long."""
        names = {name for group in (*outlook["seen"], *outlook["open"]) for name in group["hosts"]}
        is_old = self._now - place_in_time(outlook["started"]) > RETIRED_AFTER_DAYS * 86400
        # A look at a few hosts says nothing of the rest, however late it comes.
        is_outlived = is_old and 2 * len(self._listed) >= len(names)
        if is_outlived or outlook["inventory"] in self._whole_inventories:
            self._retired |= names - self._listed
        self._listed |= names

    def open_hosts(self, item: OpenItem) -> list[str]:
        names = set(item["hosts"]) - self._seen[item["sight"]] - self._told[item["about"]]
        # A slow image outlasts its hosts, until those that replaced them have been judged.
        if item["about"] != "regression" or self._seen["gate"]:
            names -= self._retired
        return sorted(names)

    def note_sights(self, outlook: RunOutlook) -> None:
        for group in outlook["seen"]:
            for sight in group["sights"]:
                self._seen[sight].update(group["hosts"])
        for item in outlook["open"]:
            self._told[item["about"]].update(item["hosts"])
        if outlook["has_whole_inventory"]:
            self._whole_inventories.add(outlook["inventory"])
