"""Rules about what a benchmark or a profile saw."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.advise import advise
from ....module_utils.advice.situation import situation_of
from ....module_utils.kernel.sources import COUNTER_SOURCES
from ....module_utils.records.host_file import HostFile
from ....module_utils.records.measurement import Conditions, Costs, Measurement
from ...runs.measurement import backward_steps, headline, key, own_rows
from ...workloads.estimate import share_of, weaknesses_of
from ..finding import Finding, Severity, rule
from .source import next_step

_NEIGHBOUR_RATIO, _NEIGHBOUR_NS = 1.5, 50
TOLERANCE = 0.10
# Below this, the harnesses' own loops make the difference.
_LEAST_NS = 1.0
_REFERENCES = {"jmh": "JMH", "hyperfine": "hyperfine"}
_EXAMPLES = 4
# SMT siblings alone can halve each worker's rate, so the line is drawn below a half.
_CEILING_EFFICIENCY = 0.4
_WEAKNESSES = {
    "steal": ("the hypervisor took CPU time away", "Run again later, or on a dedicated instance."),
    "busy": ("other work kept the host busy", "Run again when the host is quiet."),
    "quota": ("a CPU quota can throttle the benchmark", "Run outside the cgroup, or lift its quota."),
    "emulated": ("the CPU is emulated, so timings say nothing about hardware", "Trust only the paths."),
    "clocksource-changed": ("the clocksource changed during the run", "Read the kernel's log, and run again."),
}
_SHARES = {"steal": "The hypervisor took", "busy": "Other work took"}
HEAVY_SHARE = 0.05


@rule("counter-faulty")
def counter_faulty(record: HostFile) -> Iterator[Finding]:
    """The benchmark proved the CPU's counter faulty. It is critical where the kernel keeps time by that counter."""
    host = situation_of(record)
    if not host.counter_fault:
        return
    repair = "Look for a firmware or hypervisor update, and do not time spans by the raw counter here."
    if host.current in COUNTER_SOURCES:
        message = f"The kernel keeps time by {host.current}, and that counter is faulty."
        yield Finding("counter-faulty", "critical", message, host.counter_fault, repair)
    else:
        message = f"The CPU's counter is faulty. The kernel keeps time by {host.current or 'another source'}."
        severity: Severity = "warning" if "tsc" in host.offered else "info"
        yield Finding("counter-faulty", severity, message, host.counter_fault, f"Do not switch to tsc. {repair}")


@rule("counter-inconclusive")
def counter_inconclusive(record: HostFile) -> Iterator[Finding]:
    """The counter could not be proved sound, on a host that could move to `tsc`. Measure again when it is quiet."""
    counter, host = record.get("counter", {}), situation_of(record)
    if counter.get("verdict") == "inconclusive" and "tsc" in host.offered and host.current != "tsc":
        message = "The CPU's counter could not be proved sound."
        evidence = str(counter.get("summary") or "")
        fix = "Before you switch to tsc, run again on a quiet host, with at least two workers."
        yield Finding("counter-inconclusive", "info", message, evidence, fix)


@rule("noisy-neighbours")
def noisy_neighbours(record: HostFile) -> Iterator[Finding]:
    """A call costs over 1.5 times as much, and 50 ns more, while other processes read the clock. Run `compare`."""
    call = headline(record) or {}
    seen = call.get("neighbours", {})
    quiet, noisy = seen.get("quiet_ns"), seen.get("noisy_ns")
    if call.get("weak") or quiet is None or noisy is None:
        return
    if noisy > quiet * _NEIGHBOUR_RATIO and noisy - quiet > _NEIGHBOUR_NS:
        yield Finding(
            "noisy-neighbours",
            "warning",
            "A process that reads the time often slows every other reader on this host.",
            f"{call['benchmark']} costs {noisy:.0f} ns while its neighbours ({seen.get('count')}) read the clock, "
            f"and {quiet:.0f} ns while they only spin.",
            "A clocksource that is one device for all CPUs does this. Run the compare playbook.",
        )


def paired(record: HostFile, harness: str) -> Iterator[tuple[Measurement, Measurement]]:
    """Each of that harness's rows, after the row of ours that measures the same."""
    theirs = [row for row in record["measurements"] if row.get("harness") == harness]
    ours = {key(row): row for row in record["measurements"]} if theirs else {}
    for row in theirs:
        own = ours.get(key({**row, "harness": "native"}))
        if own and row["benchmark"] != "empty_loop":
            yield own, row


def disagree(ours: Costs, theirs: Costs) -> bool:
    """Whether two costs differ by more than the tolerance, and by more than their intervals allow."""
    cheaper, dearer = sorted((ours, theirs), key=lambda cost: cost["median"])
    apart = cheaper.get("ci_high", cheaper["median"]) < dearer.get("ci_low", dearer["median"])
    return apart and dearer["median"] - cheaper["median"] > max(TOLERANCE * theirs["median"], _LEAST_NS)


@rule("jmh-disagrees", "hyperfine-disagrees")
def harness_disagreement(record: HostFile) -> Iterator[Finding]:
    """JMH or hyperfine differs from our own harness by more than 10%, and by more than their intervals allow."""
    for harness, name in _REFERENCES.items():
        pairs = list(paired(record, harness))
        odd = [(own, row) for own, row in pairs if disagree(own["ns_per_call"], row["ns_per_call"])]
        if not odd:
            continue
        how_many = f"{len(odd)} of {len(pairs)} figures"
        message = f"{name} and our own harness differ by more than {TOLERANCE:.0%} on {how_many}."
        evidence = " ".join(
            f"{_described(row)}: {own['ns_per_call']['median']:.1f} ns by ours, "
            f"{row['ns_per_call']['median']:.1f} ns by {name}."
            for own, row in odd[:_EXAMPLES]
        )
        fix = f"{name} reports means, which include pauses that our median leaves out. "
        if any(own.get("weak") or row.get("weak") for own, row in odd):
            fix += "These figures are marked weak: run again when the host is quiet."
        else:
            fix += f"Look for garbage collection, interrupts or a neighbour's load, and plan with {name}'s figure."
        yield Finding(f"{harness}-disagrees", "info", message, evidence, fix)


@rule("cached-clock-backwards")
def cache_ran_backwards(record: HostFile) -> Iterator[Finding]:
    """A cached clock ran backwards: the wall clock was set back during the run, or differs between CPUs."""
    backwards = [row for row in record["measurements"] if backward_steps(row)]
    if backwards:
        yield Finding(
            "cached-clock-backwards",
            "warning",
            "A cached clock ran backwards. The wall clock that it copies was set back, or differs between CPUs.",
            " ".join(
                f"{_described(row)}: {backward_steps(row):,} of {row['cache'].get('checks', 0):,} readings."
                for row in backwards[:_EXAMPLES]
            ),
            "Look in the NTP daemon's log for a step during the run, and in the kernel's log for an unstable counter.",
        )


def _described(row: Measurement) -> str:
    parts = [f"{row['language']} {row['benchmark']}"]
    if row["threads"] > 1:
        parts.append(f"{row['threads']} threads")
    parts += map(str, (row.get("variant") or {}).values())
    return ", ".join(parts)


@rule("syscall-fallback")
def syscall_fallback(record: HostFile) -> Iterator[Finding]:
    """Reading the time enters the kernel, at many times the usual cost. Follow the host's advice."""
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


@rule("scaling-ceiling")
def scaling_ceiling(record: HostFile) -> Iterator[Finding]:
    """With the most workers, each manages under 40% of the rate of one alone: readers queue for one device. Run
    `compare`."""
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


@rule("weak-figures")
def weak_figures(record: HostFile) -> Iterator[Finding]:
    """Steal time, other work, a CPU quota, emulation or a change of source disturbed the figures."""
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
    """The highest share of steal or of other work, over the steps in which it passed its limit."""
    steps = [entry for entry in conditions if word in entry.get("weak", ())]
    if word == "steal":
        return max((entry.get("steal_share") or 0 for entry in steps), default=0)
    return max((entry.get("busy_share") or 0 for entry in steps), default=0)


@rule("clock-heavy")
def clock_heavy(record: HostFile) -> Iterator[Finding]:
    """A profile shows at least 5% of the workload's CPU going to reading the time. It is information where a switch to
    the advised source has already cut that share."""
    profile, host = record.get("profile", {}), situation_of(record)
    share, at_least = share_of(record), profile.get("ci_low")
    if share is None or at_least is None or at_least < HEAVY_SHARE:
        return
    before, on_advised = profile.get("before", {}), advise(host).action == "keep"
    mended = on_advised and before.get("clocksource") != host.current and (before.get("clock_cpu_share") or 0) > share
    severity: Severity = "info" if mended else "warning"
    message = f"Reading the time takes {share:.0%} of the CPU of {profile.get('target')}."
    evidence = f"{profile.get('samples')} samples on {host.current} put it at {at_least:.1%} or more."
    fix = next_step(host)
    if remedy := profile.get("remedy"):
        fix = remedy
    elif on_advised:
        fix = (
            f"{host.current} is the advised source. To save more, have the top callers read the time less often, or "
            "read a coarse or cached clock."
        )
    yield Finding("clock-heavy", severity, message, evidence, fix)
