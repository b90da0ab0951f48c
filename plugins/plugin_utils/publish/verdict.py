"""The outcome of the regression check on one run, with the counts that each host's point carries."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..regressions.verdicts import Entry, read_verdicts


@dataclass(frozen=True)
class Verdict:
    word: str
    regressions: list[Entry]
    acknowledged: list[Entry]
    # The names, less .json, of the host files that came after it.
    unjudged: frozenset[str] = frozenset()

    @cached_property
    def per_host(self) -> Counter[str | None]:
        return Counter(entry.get("host") or None for entry in self.regressions)


def read_verdict(run_path: Path) -> Verdict | None:
    """None for a run that has not been checked."""
    content = read_verdicts(run_path)
    if not content:
        return None
    late = frozenset(name.removesuffix(".json") for name in content.get("unjudged", ()))
    return Verdict(content["verdict"], content["regressions"], content["acknowledged"], late)
