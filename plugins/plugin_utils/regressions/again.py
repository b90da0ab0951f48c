"""Later visits to a run's suspects. Each round is a run folder of its own inside the run, so no file is replaced."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from typing import Iterable, Sequence, TypedDict

import numpy as np

from ..runs.run_folder import RunFolder
from .judging.judgement import Accusation
from .samples import Call, Costs, Sample, sample_of, table

# If one run in 20 is disturbed, a fleet of 10,000 has a host that is disturbed in five visits once in 300 runs.
MOST_VISITS = 4
# No neighbour slows so many hosts of one group at once, so one more visit will do.
_CROWD = 10
# A visit that costs this much more than the cheapest was disturbed.
_DISTURBED = 0.15


class Limit(TypedDict):
    call: Call
    ns: float


class Suspect(TypedDict):
    visits: int
    limits: list[Limit]


def visit_folders(run: RunFolder) -> list[RunFolder]:
    return [RunFolder(run.path / "again" / str(number)) for number in range(1, MOST_VISITS + 1)]


def suspects_of(accusations: Iterable[Accusation]) -> dict[str, Suspect]:
    suspects: dict[str, Suspect] = defaultdict(lambda: Suspect(visits=MOST_VISITS, limits=[]))
    for accusation in accusations:
        for name in accusation.hosts:
            suspects[name]["limits"].append({"call": accusation.call, "ns": accusation.limit_ns})
            if len(accusation.hosts) >= _CROWD:
                suspects[name]["visits"] = 1
    return dict(suspects)


def is_as_before(visit: Sample, suspect: Suspect) -> bool:
    calls = tuple(Call(*limit["call"]) for limit in suspect["limits"])
    (costs,) = table([visit], calls)
    return bool((costs < np.log([limit["ns"] for limit in suspect["limits"]])).all())


def later_visits(run: RunFolder, problems: list[str]) -> dict[str, list[Sample]]:
    visits = defaultdict(list)
    for folder in visit_folders(run):
        for record in folder.hosts(problems):
            if record["measurements"]:
                visits[record["host"]["name"]].append(sample_of(record, despite_load=True))
    return dict(visits)


def combined(first: Sample, later: Sequence[Sample]) -> Sample:
    """The mean of the undisturbed visits. The cheapest alone would make every suspect look faster than it is."""
    visits = [first, *(one for one in later if one.facts == first.facts)]
    costs = np.where(np.isnan(first.costs), math.nan, _undisturbed(visits, first.calls))
    return replace(first, costs=costs)


def _undisturbed(visits: Sequence[Sample], calls: tuple[Call, ...]) -> Costs:
    costs = table(visits, calls)
    calm = costs <= np.fmin.reduce(costs) + _DISTURBED
    means = np.where(calm, costs, 0).sum(axis=0) / np.maximum(calm.sum(axis=0), 1)
    return np.where(calm.any(axis=0), means, math.nan).astype(np.float32)
