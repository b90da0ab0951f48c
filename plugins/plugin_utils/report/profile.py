"""What the clock costs the workloads, ranked by the cores that a switch would give back."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple

from ...module_utils.advice.situation import part, words
from ..text.formats import ABSENT, counted, text, whole
from ..text.printing import table, wrapped
from ..workloads import history
from ..workloads.estimate import figure, share_of
from . import flame
from .fleet import Fleet, Host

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
    profile: Mapping[str, Any]
    estimate: Mapping[str, Any]

    @property
    def before(self) -> Mapping[str, Any]:
        return part(self.profile, "before")

    @property
    def callers(self) -> list[Mapping[str, Any]]:
        listed = self.profile.get("callers")
        return [caller for caller in listed if isinstance(caller, Mapping)] if isinstance(listed, list) else []

    @property
    def parts(self) -> str:
        shares = {label: figure(part(self.profile, "parts"), name) for name, label in _PARTS.items()}
        return ", ".join(f"{label} {_percent(share)}" for label, share in shares.items() if share)

    @property
    def outlook(self) -> str:
        estimate, current = self.estimate, self.host.clocksource
        if not estimate:
            return f"No estimate: no comparison of this host has {current} and another source. Run compare."
        calls = f"Estimate: about {_rounded(figure(estimate, 'calls_per_second'))} calls a second."
        if estimate.get("clocksource") == current:
            return f"{calls} No source that was compared is cheaper than {current}."
        risk = "" if estimate.get("safe") else f" {estimate.get('clocksource')} is not advised on this platform."
        return (
            f"{calls} On {estimate.get('clocksource')} the share would be {_share(estimate)}, giving back "
            f"{_cores(estimate)} cores{_weakness(estimate)}.{risk}"
        )

    @property
    def outcome(self) -> str:
        before, estimate = self.before, part(self.before, "estimate")
        measured = (
            f"Measured: {_share(before)} on {before.get('clocksource')} in the run {before.get('run')}, and now "
            f"{_share(self.profile)} on {self.host.clocksource}, which gives back {_cores(before)} cores "
            "for the same work."
        )
        if not estimate:
            return measured
        return f"{measured} The estimate was {_share(estimate)} and {_cores(estimate)} cores{_weakness(estimate)}."


def ranked(fleet: Fleet) -> list[Profiled]:
    """A profile that was taken before the host's comparison gets its estimate here."""
    hosts = [host for host in fleet.hosts if share_of(host.record) is not None]
    lacking = any(not part(host.record["profile"], "estimate") for host in hosts)
    comparisons = history.earlier_runs(str(fleet.folder.path.parent))["compare"] if lacking else []
    found = [
        Profiled(
            host,
            host.record["profile"],
            part(host.record["profile"], "estimate") or history.newest_estimate(host.record, comparisons) or {},
        )
        for host in hosts
    ]
    return sorted(found, key=_rank)


def section(fleet: Fleet) -> dict[str, Any] | None:
    found = ranked(fleet)
    if not found:
        return None
    regained = [figure(one.estimate, "cores_regained") or 0 for one in found if one.estimate]
    return {
        "ranking": found[:MAX_RANKED],
        "left_out": len(found[MAX_RANKED:]),
        "details": [(one, _graphs(fleet, one)) for one in found[:MAX_IN_DETAIL]],
        "clock_cores": sum(figure(one.profile, "clock_cores") or 0 for one in found),
        "regained": sum(regained),
        "estimated": len(regained),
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
        f"{_cores(one.profile, 'clock_cores')} of {_cores(one.profile, 'cores')}",
        whole(one.profile.get("syscalls_per_second")),
        text(one.callers[0].get("name"))[:48] if one.callers else ABSENT,
        _cores(one.estimate),
    ]


def _graphs(fleet: Fleet, one: Profiled) -> list[tuple[str, dict[str, Any]]]:
    titles = {False: f"On {one.host.clocksource}"}
    if one.before:
        titles = {True: f"Before, on {one.before.get('clocksource')}", False: f"After, on {one.host.clocksource}"}
    paths = {title: history.stacks_path(fleet.folder, one.host.name, before=before) for before, title in titles.items()}
    trees = ((title, flame.tree(history.read_stacks(path))) for title, path in paths.items())
    return [(title, tree) for title, tree in trees if tree]


def _rank(one: Profiled) -> tuple[float, float, str]:
    return -(figure(one.estimate, "cores_regained") or 0), -(figure(one.profile, "clock_cores") or 0), one.host.name


def _percent(share: Any) -> str:
    return f"{share:.1%}" if isinstance(share, (int, float)) else ABSENT


def _share(section: Mapping[str, Any]) -> str:
    return _percent(section.get("clock_cpu_share"))


def _interval(section: Mapping[str, Any]) -> str:
    low, high = figure(section, "ci_low"), figure(section, "ci_high")
    return ABSENT if low is None or high is None else f"{low * 100:.1f} to {high:.1%}"


def _cores(section: Mapping[str, Any], name: str = "cores_regained") -> str:
    cores = figure(section, name)
    return ABSENT if cores is None else f"{cores:z.2f}"


def _rounded(estimate: Any) -> str:
    """An estimate has no more than two digits to offer."""
    return whole(float(f"{estimate:.2g}")) if isinstance(estimate, (int, float)) else ABSENT


def _weakness(estimate: Mapping[str, Any]) -> str:
    weak = words(estimate.get("weak"))
    return f" (from weak figures: {', '.join(weak)})" if weak else ""
