"""Seeded fleets with every kind of noise that misleads a gate, drawn as samples so that a trial takes no files."""

import math
from dataclasses import replace

import numpy as np
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions import again
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.judging.judge import judge
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import sample_of

from tests.support.synthetic import CALLS, Noise, fleet, host_file, run_record

# The first two make 3% in the median of three calls.
OF_A_RUN, OF_A_MEASUREMENT, DISTURBED = 0.0293, 0.01, 0.05
FEW_CALLS = CALLS[:1] + CALLS[4:6]
# Each gives the factors of one host's runs.
KINDS = {
    "steady": lambda rng, runs: np.ones(runs),
    "two modes": lambda rng, runs: np.where(rng.random(runs) < 0.5, 1.25, 1),
    "fast mode": lambda rng, runs: np.where(rng.random(runs) < 0.15, 0.85, 1),
    "lucky start": lambda rng, runs: np.where(np.arange(runs) < rng.integers(1, 3), 0.85, 1),
}


class NoisyFleet:
    """A host keeps its mode for the day, so a second visit does not escape that. It is disturbed or not afresh."""

    def __init__(
        self,
        size,
        earlier,
        seed,
        *,
        kinds=("steady",),
        types=4,
        calls=FEW_CALLS,
        disturbed=DISTURBED,
        between_hosts=0.03,
    ):
        self._rng = rng = np.random.default_rng(seed)
        self._disturbed, self.hosts = disturbed, fleet(size, types=types, calls=calls)
        moulds = [sample_of(host_file(host, run_record(0), noise=Noise(0))) for host in self.hosts[:types]]
        self._moulds = [
            replace(moulds[number % types], name=host.name, instance_id=host.instance_id)
            for number, host in enumerate(self.hosts)
        ]
        self.kinds = [kinds[place] for place in rng.integers(len(kinds), size=size)]
        self.levels = np.log([KINDS[kind](rng, earlier + 1) for kind in self.kinds])
        self.levels += rng.normal(0, between_hosts, (size, 1))
        self._earlier = earlier
        self.past = [sample for day in range(earlier) for sample in self._visit(range(size), day, disturbed)]

    def slow(self, hosts, factor):
        """From the judged run on."""
        self.levels[list(hosts), -1] += math.log(factor)

    def judged(self, *, measure_again=False, **options):
        """Only where suspects are measured again may the judged run be disturbed too."""
        current = self._visit(range(len(self.hosts)), self._earlier, self._disturbed * measure_again)
        judgement = judge(current, self.past, **options)
        if not (measure_again and judgement.regressions):
            return judgement
        suspects = again.suspects_of(judgement.accusations)
        current = [
            again.combined(first, list(self._later_visits(place, suspects[first.name])))
            if first.name in suspects
            else first
            for place, first in enumerate(current)
        ]
        return judge(current, self.past, **options)

    def _later_visits(self, place, suspect):
        for _ in range(suspect["visits"]):
            (visit,) = self._visit([place], self._earlier, self._disturbed)
            yield visit
            if again.is_as_before(visit, suspect):
                return

    def _visit(self, places, day, disturbed):
        rng, moulds, run = self._rng, [self._moulds[place] for place in places], run_record(day)
        levels = self.levels[list(places), day] + rng.normal(0, OF_A_RUN, len(moulds))
        levels += (rng.random(len(moulds)) < disturbed) * np.log(rng.uniform(1.2, 2, len(moulds)))
        costs = np.array([mould.costs for mould in moulds]) + levels[:, None]
        costs = (costs + rng.normal(0, OF_A_MEASUREMENT, costs.shape)).astype(np.float32)
        return [_like(mould, run, row) for mould, row in zip(moulds, costs)]


def _like(mould, run, costs):
    """dataclasses.replace would take a third of a trial's time."""
    known = mould.profile, mould.facts, mould.calls, costs, mould.by_vdso, mould.by_syscall, mould.weak, True
    return type(mould)(mould.name, mould.instance_id, run["id"], run["started"], *known)
