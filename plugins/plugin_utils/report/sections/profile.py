"""What the clock costs the workloads, ranked by the cores that a switch would give back."""

from __future__ import annotations

from collections import Counter
from statistics import median
from typing import Mapping, NamedTuple, TypedDict

from ....module_utils.profiling.folded import CLOCK, Stack, unfold
from ....module_utils.records.profile import Caller, EarlierProfile, Estimate, Profile
from ...text.formats import ABSENT, on_median_host, text, whole
from ...text.printing import and_more, table, wrapped
from ...workloads import history
from ...workloads.estimate import share_of, weaknesses_of
from ..fleet import Context, FleetView, HostView

MAX_RANKED, MAX_IN_DETAIL, MAX_TERMINAL_ROWS, MAX_TERMINAL_SENTENCES = 1000, 10, 15, 3
_PARTS = {
    "vdso": "the vDSO",
    "syscall": "time system calls",
    "library": "libraries and runtimes",
    "kernel": "the kernel's own readings",
    "cpu_time": "CPU-time clocks",
}
MAX_FRAMES = 1000
_MAX_DEPTH, _MAX_NAME = 150, 170


class Profiled(NamedTuple):
    host: HostView
    profile: Profile
    estimate: Estimate

    @property
    def before(self) -> EarlierProfile:
        return self.profile.get("before", {})

    @property
    def weakness(self) -> str:
        weak = weaknesses_of(self.host.record)
        return f"weak: {', '.join(weak)}" if weak else ""

    @property
    def callers(self) -> list[Caller]:
        return self.profile.get("callers", [])

    @property
    def parts(self) -> str:
        shares = {label: self.profile.get("parts", {}).get(name) for name, label in _PARTS.items()}
        return ", ".join(f"{label} {_percent(share)}" for label, share in shares.items() if share)

    @property
    def outlook(self) -> str:
        estimate, current = self.estimate, self.host.clocksource
        if not estimate and self.host.advice and self.host.advice.action == "keep":
            return f"{current} is the advised source, so there is no switch to estimate."
        if not estimate:
            return f"No estimate: no comparison of this host has {current} and another source. Run compare."
        calls = f"Estimate: about {_rounded(estimate.get('calls_per_second'))} calls a second."
        if estimate.get("clocksource") == current:
            return f"{calls} No source that was compared is cheaper than {current}."
        risk = "" if estimate.get("safe") else f" {estimate.get('clocksource')} is not advised on this platform."
        return (
            f"{calls} On {estimate.get('clocksource')} the share would be {_share(estimate)}, giving back "
            f"{_cores(estimate)} cores{_weakness(estimate)}.{risk}"
        )

    @property
    def outcome(self) -> str:
        before, estimate = self.before, self.before.get("estimate")
        measured = (
            f"Measured: {_share(before)} on {before.get('clocksource')} in the run {before.get('run')}, and now "
            f"{_share(self.profile)} on {self.host.clocksource}, which gives back {_cores(before)} cores "
            f"for the same work{_weakness({'weak': weaknesses_of(self.host.record)})}."
        )
        if not estimate:
            return measured
        return f"{measured} The estimate was {_share(estimate)} and {_cores(estimate)} cores{_weakness(estimate)}."


def ranked(fleet: FleetView) -> list[Profiled]:
    """The profiled hosts, by the cores to regain. A profile from before its comparison gets its estimate here."""
    hosts = [host for host in fleet.hosts if share_of(host.record) is not None]
    comparisons = []
    if any(not host.record["profile"].get("estimate") for host in hosts):
        comparisons = history.earlier_runs(str(fleet.folder.path.parent))["compare"]
    found = []
    for host in hosts:
        profile = host.record["profile"]
        estimate = profile.get("estimate") or history.newest_estimate(host.record, comparisons)
        found.append(Profiled(host, profile, estimate or {}))
    return sorted(found, key=_rank)


def sentence(fleet: FleetView) -> str | None:
    hosts = [host for host in fleet.hosts if share_of(host.record) is not None]
    if not hosts:
        return None
    profiles = [host.record["profile"] for host in hosts]
    now = median(profile["clock_cpu_share"] for profile in profiles)
    earlier = [share for one in profiles if (share := one.get("before", {}).get("clock_cpu_share")) is not None]
    targets = {profile.get("target") for profile in profiles}
    target = targets.pop() if len(targets) == 1 else None
    weak = _weakness({"weak": sorted({word for host in hosts for word in weaknesses_of(host.record)})})
    of_what = f"of the CPU of {target or 'the workload'}{on_median_host(len(hosts))}{weak}"
    if len(earlier) == len(hosts):
        return f"Reading the time went from {median(earlier):.0%} to {now:.0%} {of_what}."
    digits = 0 if now >= 0.1 else 1
    return f"Reading the time takes {now:.{digits}%} {of_what}."


def section(fleet: FleetView) -> Context | None:
    found = ranked(fleet)
    if not found:
        return None
    regained = [one.estimate.get("cores_regained") or 0 for one in found if one.estimate]
    return {
        "ranking": found[:MAX_RANKED],
        "left_out": len(found[MAX_RANKED:]),
        "details": [(one, _graphs(fleet, one)) for one in found[:MAX_IN_DETAIL]],
        "clock_cores": sum(one.profile.get("clock_cores") or 0 for one in found),
        "regained": sum(regained),
        "estimated": len(regained),
        "weak": any(one.weakness for one in found),
        "percent": _percent,
        "interval": _interval,
        "cores": _cores,
        "rounded": _rounded,
    }


def terminal_lines(fleet: FleetView) -> list[str]:
    found = ranked(fleet)
    if not found:
        return []
    header = ["HOST", "PROFILED", "CPU IN THE CLOCK", "CORES", "SYSCALLS/S", "TOP CALLER", "TO REGAIN (EST.)"]
    lines = table(header, [_row(one) for one in found[:MAX_TERMINAL_ROWS]])
    lines += and_more(len(found) - MAX_TERMINAL_ROWS, "host", " in the report")
    for one in found[:MAX_TERMINAL_SENTENCES]:
        told = one.outcome if one.before else one.outlook
        lines += wrapped(f"{one.host.name}: {told}")
    return ["", *lines]


def _row(one: Profiled) -> list[str]:
    cores = f"{_cores(one.profile, 'clock_cores')} of {_cores(one.profile, 'cores')}"
    if one.weakness:
        cores += f" ({one.weakness})"
    share = f"{_share(one.profile)} ({_interval(one.profile)})"
    syscalls = whole(one.profile.get("syscalls_per_second"))
    caller = text(one.callers[0].get("name"))[:48] if one.callers else ABSENT
    return [one.host.name, text(one.profile.get("target")), share, cores, syscalls, caller, _cores(one.estimate)]


def _graphs(fleet: FleetView, one: Profiled) -> list[tuple[str, FlameFrame]]:
    titles = {False: f"On {one.host.clocksource}"}
    if one.before:
        titles = {True: f"Before, on {one.before.get('clocksource')}", False: f"After, on {one.host.clocksource}"}
    paths = {title: history.stacks_path(fleet.folder, one.host.name, before=before) for before, title in titles.items()}
    trees = ((title, flame_tree(history.read_stacks(path))) for title, path in paths.items())
    return [(title, tree) for title, tree in trees if tree]


def _rank(one: Profiled) -> tuple[float, float, str]:
    return -(one.estimate.get("cores_regained") or 0), -(one.profile.get("clock_cores") or 0), one.host.name


def _percent(share: object) -> str:
    return f"{share:.1%}" if isinstance(share, (int, float)) else ABSENT


def _share(section: Profile | EarlierProfile | Estimate) -> str:
    return _percent(section.get("clock_cpu_share"))


def _interval(section: Profile | EarlierProfile) -> str:
    low, high = section.get("ci_low"), section.get("ci_high")
    return ABSENT if low is None or high is None else f"{low * 100:.1f} to {high:.1%}"


def _cores(section: Mapping[str, object], name: str = "cores_regained") -> str:
    cores = section.get(name)
    return f"{cores:z.2f}" if isinstance(cores, (int, float)) else ABSENT


def _rounded(estimate: object) -> str:
    """An estimate, to the two digits that it has to offer."""
    return whole(float(f"{estimate:.2g}")) if isinstance(estimate, (int, float)) else ABSENT


def _weakness(estimate: Estimate) -> str:
    weak = estimate.get("weak")
    return f" (from weak figures: {', '.join(weak)})" if weak else ""


class FlameFrame(TypedDict, total=False):
    name: str
    value: int
    # 1 where it reads the time.
    clock: int
    children: list[FlameFrame]


def flame_tree(folded: str) -> FlameFrame | None:
    """The widest frames, for profile.js to draw. Those that are left out still count in their parents."""
    stacks = unfold(folded)
    widths: Counter[Stack] = Counter()
    for stack, count in stacks.items():
        for depth in range(1, min(len(stack), _MAX_DEPTH) + 1):
            widths[stack[:depth]] += count
    if not stacks.total():
        return None
    nodes: dict[Stack, FlameFrame] = {(): {"name": "all", "value": stacks.total()}}
    # A parent is never narrower than its child, so no frame is kept without its parent.
    widest = sorted(widths, key=lambda path: (-widths[path], len(path), path))[:MAX_FRAMES]
    for path in sorted(widest):
        nodes[path] = {"name": path[-1][:_MAX_NAME], "value": widths[path]}
        if CLOCK in path:
            nodes[path]["clock"] = 1
        nodes[path[:-1]].setdefault("children", []).append(nodes[path])
    return nodes[()]
