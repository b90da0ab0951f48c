"""Rules about what a benchmark saw."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.situation import situation_of
from ....module_utils.records.host_file import HostFile
from ....module_utils.records.measurement import Conditions
from ...runs.headline import headline, own_rows
from ...workloads.estimate import weaknesses_of
from ..finding import Finding, rule
from .source import next_step

# SMT siblings alone can halve each worker's rate, so the line is drawn below a half.
_CEILING_EFFICIENCY = 0.4
_WEAKNESSES = {
    "steal": ("the hypervisor took CPU time away", "Run again later, or on a dedicated instance."),
    "busy": ("other work kept the host busy", "Run again when the host is quiet."),
    "quota": ("a CPU quota can throttle the benchmark", "Run outside the cgroup, or lift its quota."),
    "emulated": (
        "the CPU is emulated, so timings say nothing about hardware",
        "Trust only the paths.",
    ),
    "clocksource-changed": ("the clocksource changed during the run", "Read the kernel's log, and run again."),
}
_SHARES = {"steal": "The hypervisor took", "busy": "Other work took"}


@rule(
    {
        "syscall-fallback": "Reading the time enters the kernel, at many times the usual cost. Follow the host's "
        "advice.",
    }
)
def syscall_fallback(record: HostFile) -> Iterator[Finding]:
    call = headline(record)
    if call and call.get("path") == "syscall":
        yield Finding(
            "syscall-fallback",
            "warning",
            f"Reading the time enters the kernel on {call['clocksource']}, "
            f"at {call['ns_per_call']['median']:.0f} ns a call.",
            f"A seccomp filter trapped the system call that {call['benchmark']} made.",
            next_step(situation_of(record)),
        )


@rule(
    {
        "scaling-ceiling": "With the most workers, each manages under 40% of the rate of one alone: readers "
        "queue for one device. Run `compare`.",
    }
)
def scaling_ceiling(record: HostFile) -> Iterator[Finding]:
    one = headline(record)
    if not one or one.get("weak") or not one.get("calls_per_second"):
        return
    rows = [row for row in own_rows(record) if row["benchmark"] == one["benchmark"] and row.get("calls_per_second")]
    widest = max(rows, key=lambda row: (row["threads"], row["calls_per_second"]))
    if widest["calls_per_second"] < _CEILING_EFFICIENCY * widest["threads"] * one["calls_per_second"]:
        yield Finding(
            "scaling-ceiling",
            "warning",
            f"Readers of the time queue behind each other: "
            f"the whole host manages {widest['calls_per_second'] / 1e6:.1f} million calls a second.",
            f"{one['benchmark']} costs {one['ns_per_call']['median']:.0f} ns alone, and "
            f"{widest['ns_per_call']['median']:.0f} ns with {widest['threads']} workers.",
            "A clocksource that is one device for all CPUs does this. Run the compare playbook.",
        )


@rule(
    {
        "weak-figures": "Steal time, other work, a CPU quota, emulation or a change of source disturbed the figures.",
    }
)
def weak_figures(record: HostFile) -> Iterator[Finding]:
    rows, conditions = record["measurements"], record.get("conditions", [])
    seen = {word for row in rows for word in row.get("weak") or []}.union(weaknesses_of(record))
    causes = {word: _WEAKNESSES[word] for word in _WEAKNESSES if word in seen}
    shares = {word: _worst_share(conditions, word) for word in ("steal", "busy")}
    evidence = [f"{what} up to {shares[word]:.0%} of the CPUs' time." for word, what in _SHARES.items() if shares[word]]
    if "busy" in causes and not shares["busy"]:
        # The program saw that by itself, in moments too short to show in the host's load.
        causes["busy"] = ("some workers were kept waiting for a CPU", causes["busy"][1])
        evidence.append(f"That touched {sum('busy' in row.get('weak', ()) for row in rows)} of {len(rows)} figures.")
    if causes:
        yield Finding(
            "weak-figures",
            "info",
            f"These figures are weak: {'; '.join(cause for cause, _fix in causes.values())}.",
            " ".join(evidence),
            " ".join(fix for _cause, fix in causes.values()),
        )


def _worst_share(conditions: list[Conditions], word: str) -> float:
    """Over the steps in which it passed its limit."""
    steps = (entry for entry in conditions if word in entry.get("weak", ()))
    shares = (entry.get("steal_share") if word == "steal" else entry.get("busy_share") for entry in steps)
    return max((share or 0 for share in shares), default=0)
