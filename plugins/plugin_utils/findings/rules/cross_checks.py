"""Rules that hold our own harness against JMH and hyperfine, and cached clocks against their promise."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.records.host_file import HostFile
from ....module_utils.records.measurement import Costs, Measurement
from ...runs.measurement import backward_steps, key
from ..finding import Finding, rule

TOLERANCE = 0.10
# Below this, the harnesses' own loops make the difference.
_LEAST_NS = 1.0
_REFERENCES = {"jmh": "JMH", "hyperfine": "hyperfine"}
_EXAMPLES = 4


def paired(record: HostFile, harness: str) -> Iterator[tuple[Measurement, Measurement]]:
    """Each of that harness's rows, after the row of ours that measures the same."""
    theirs = [row for row in record["measurements"] if row.get("harness") == harness]
    ours = {key(row): row for row in record["measurements"]} if theirs else {}
    for row in theirs:
        own = ours.get(key({**row, "harness": "native"}))
        if own and row["benchmark"] != "empty_loop":
            yield own, row


def disagree(ours: Costs, theirs: Costs) -> bool:
    """Costs that differ by more than the tolerance, and by more than their intervals allow."""
    cheaper, dearer = sorted((ours, theirs), key=lambda cost: cost["median"])
    apart = cheaper.get("ci_high", cheaper["median"]) < dearer.get("ci_low", dearer["median"])
    return apart and dearer["median"] - cheaper["median"] > max(TOLERANCE * theirs["median"], _LEAST_NS)


@rule(
    {
        "jmh-disagrees": "JMH and our own harness differ by more than 10%, and by more than their intervals allow.",
        "hyperfine-disagrees": "hyperfine and our own harness differ by more than 10%, and by more than their "
        "intervals allow.",
    }
)
def harness_disagreement(record: HostFile) -> Iterator[Finding]:
    for harness, name in _REFERENCES.items():
        pairs = list(paired(record, harness))
        odd = [(own, row) for own, row in pairs if disagree(own["ns_per_call"], row["ns_per_call"])]
        if not odd:
            continue
        busy = any(row.get("weak") for pair in odd for row in pair)
        yield Finding(
            f"{harness}-disagrees",
            "info",
            f"{name} and our own harness differ by more than {TOLERANCE:.0%} on {len(odd)} of {len(pairs)} figures.",
            " ".join(
                f"{_described(row)}: {own['ns_per_call']['median']:.1f} ns by ours, "
                f"{row['ns_per_call']['median']:.1f} ns by {name}."
                for own, row in odd[:_EXAMPLES]
            ),
            f"{name} reports means, which include pauses that our median leaves out. "
            + (
                "These figures are marked weak: run again when the host is quiet."
                if busy
                else f"Look for garbage collection, interrupts or a neighbour's load, and plan with {name}'s figure."
            ),
        )


@rule(
    {
        "cached-clock-backwards": "A cached clock ran backwards: the wall clock was set back during the run, or differs"
        " between CPUs.",
    }
)
def cache_ran_backwards(record: HostFile) -> Iterator[Finding]:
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
    threads = [f"{row['threads']} threads"] if row["threads"] > 1 else []
    return ", ".join(
        [f"{row['language']} {row['benchmark']}", *threads, *map(str, (row.get("variant") or {}).values())]
    )
