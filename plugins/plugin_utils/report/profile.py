"""What the clock costs the workloads, ranked by the cores that a switch would give back."""

from __future__ import annotations

from statistics import median
from typing import Any, Mapping, NamedTuple

from ...module_utils.records.profile import Caller, EarlierProfile, Estimate, Profile
from ..text.formats import ABSENT, counted, text, whole
from ..text.printing import table, wrapped
from ..workloads import history
from ..workloads.estimate import share_of, weaknesses_of
from . import flame
from .fleet import Context, Fleet, Host

MAX_RANKED, MAX_IN_DETAIL, MAX_TERMINAL_ROWS, MAX_TERMINAL_SENTENCES = 1000, 10, 15, 3
_PARTS = {
    "vdso": "the vDSO",
    "syscall": "time system calls",
    "library": "libraries and runtimes",
    "kernel": "the kernel's own readings",
    "cpu_time": "CPU-time clocks",
}


class Profiled(NamedTuple):
    host: Host
    profile: Profile
    estimate: Estimate

    @property
    def before(self) -> EarlierProfile:
        return self.profile.get("before", {})

    @property
    def weakness(self) -> str:
        return "weak: " + ", ".join(weak) if (weak := weaknesses_of(self.host.record)) else ""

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


def ranked(fleet: Fleet) -> list[Profiled]:
    """A profile that was taken before the host's comparison gets its estimate here."""
    hosts = [host for host in fleet.hosts if share_of(host.record) is not None]
    lacking = any(not host.record["profile"].get("estimate") for host in hosts)
    comparisons = history.earlier_runs(str(fleet.folder.path.parent))["compare"] if lacking else []
    found = [
        Profiled(
            host,
            host.record["profile"],
            host.record["profile"].get("estimate") or history.newest_estimate(host.record, comparisons) or {},
        )
        for host in hosts
    ]
    return sorted(found, key=_rank)


def sentence(fleet: Fleet) -> str | None:
    hosts = [host for host in fleet.hosts if share_of(host.record) is not None]
    if not hosts:
        return None
    profiles = [host.record["profile"] for host in hosts]
    now = median(profile["clock_cpu_share"] for profile in profiles)
    earlier = [share for one in profiles if (share := one.get("before", {}).get("clock_cpu_share")) is not None]
    targets = {profile.get("target") for profile in profiles}
    of_what = f"of the CPU of {(targets.pop() if len(targets) == 1 else None) or 'the workload'}"
    where = " on the median host" if len(hosts) > 1 else ""
    weak = _weakness({"weak": sorted({word for host in hosts for word in weaknesses_of(host.record)})})
    if len(earlier) == len(hosts):
        return f"Reading the time went from {median(earlier):.0%} to {now:.0%} {of_what}{where}{weak}."
    return f"Reading the time takes {now:.{0 if now >= 0.1 else 1}%} {of_what}{where}{weak}."


def section(fleet: Fleet) -> Context | None:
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


def terminal_lines(fleet: Fleet) -> list[str]:
    found = ranked(fleet)
    if not found:
        return []
    header = ["HOST", "PROFILED", "CPU IN THE CLOCK", "CORES", "SYSCALLS/S", "TOP CALLER", "TO REGAIN (EST.)"]
    lines = table(header, [_row(one) for one in found[:MAX_TERMINAL_ROWS]])
    if len(found) > MAX_TERMINAL_ROWS:
        lines.append(f"... and {counted(len(found) - MAX_TERMINAL_ROWS, 'more host')} in the report")
    for one in found[:MAX_TERMINAL_SENTENCES]:
        lines += wrapped(f"{one.host.name}: {one.outcome if one.before else one.outlook}")
    return ["", *lines]


def _row(one: Profiled) -> list[str]:
    return [
        one.host.name,
        text(one.profile.get("target")),
        f"{_share(one.profile)} ({_interval(one.profile)})",
        f"{_cores(one.profile, 'clock_cores')} of {_cores(one.profile, 'cores')}"
        + (f" ({one.weakness})" if one.weakness else ""),
        whole(one.profile.get("syscalls_per_second")),
        text(one.callers[0].get("name"))[:48] if one.callers else ABSENT,
        _cores(one.estimate),
    ]


def _graphs(fleet: Fleet, one: Profiled) -> list[tuple[str, flame.Frame]]:
    titles = {False: f"On {one.host.clocksource}"}
    if one.before:
        titles = {True: f"Before, on {one.before.get('clocksource')}", False: f"After, on {one.host.clocksource}"}
    paths = {title: history.stacks_path(fleet.folder, one.host.name, before=before) for before, title in titles.items()}
    trees = ((title, flame.tree(history.read_stacks(path))) for title, path in paths.items())
    return [(title, tree) for title, tree in trees if tree]


def _rank(one: Profiled) -> tuple[float, float, str]:
    return -(one.estimate.get("cores_regained") or 0), -(one.profile.get("clock_cores") or 0), one.host.name


def _percent(share: Any) -> str:
    return f"{share:.1%}" if isinstance(share, (int, float)) else ABSENT


def _share(section: Profile | EarlierProfile | Estimate) -> str:
    return _percent(section.get("clock_cpu_share"))


def _interval(section: Profile | EarlierProfile) -> str:
    low, high = section.get("ci_low"), section.get("ci_high")
    return ABSENT if low is None or high is None else f"{low * 100:.1f} to {high:.1%}"


def _cores(section: Mapping[str, object], name: str = "cores_regained") -> str:
    cores = section.get(name)
    return f"{cores:z.2f}" if isinstance(cores, (int, float)) else ABSENT


def _rounded(estimate: Any) -> str:
    """An estimate has no more than two digits to offer."""
    return whole(float(f"{estimate:.2g}")) if isinstance(estimate, (int, float)) else ABSENT


def _weakness(estimate: Estimate) -> str:
    weak = estimate.get("weak")
    return f" (from weak figures: {', '.join(weak)})" if weak else ""
