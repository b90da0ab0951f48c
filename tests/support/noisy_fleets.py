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
# Under load a visit is twice as noisy, and the day's traffic moves all hosts together.
OF_A_BUSY_RUN, OF_A_BUSY_DAY = 0.06, 0.02
FEW_CALLS = CALLS[:1] + CALLS[4:6]
# Each gives the factors of one host's runs.
KINDS = {
    "steady": lambda rng, runs: np.ones(runs),
    "two modes": lambda rng, runs: np.where(rng.random(runs) < 0.5, 1.25, 1),
    "fast mode": lambda rng, runs: np.where(rng.random(runs) < 0.15, 0.85, 1),
    "lucky start": lambda rng, runs: np.where(np.arange(runs) < rng.integers(1, 3), 0.85, 1),
}
RARER_KINDS = {"any share": lambda rng, runs: np.where(rng.random(runs) < rng.random(), 1.25, 1)}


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
        busy=False,
        autoscaled=False,
    ):
        self._rng = rng = np.random.default_rng(seed)
        self._disturbed, self.hosts = disturbed, fleet(size, types=types, calls=calls, weak=("busy",) * busy)
        self._of_a_run, self._autoscaled = OF_A_BUSY_RUN if busy else OF_A_RUN, autoscaled
        moulds = [sample_of(host_file(host, run_record(0), noise=Noise(0))) for host in self.hosts[:types]]
        self._moulds = [
            replace(moulds[number % types], name=host.name, instance_id=host.instance_id)
            for number, host in enumerate(self.hosts)
        ]
        self.kinds = [kinds[place] for place in rng.integers(len(kinds), size=size)]
        self.levels = np.log([{**KINDS, **RARER_KINDS}[kind](rng, earlier + 1) for kind in self.kinds])
        self.levels += rng.normal(0, between_hosts, (size, earlier + 1 if autoscaled else 1))
        if busy:
            self.levels += rng.normal(0, OF_A_BUSY_DAY, earlier + 1)
        self._earlier = earlier
        self.past = [sample for day in range(earlier) for sample in self._visit(range(size), day, disturbed)]

    def slow(self, hosts, factor, image=None):
        """From the judged run on."""
        for place in hosts if image else ():
            self._moulds[place] = replace(self._moulds[place], facts=self._moulds[place].facts._replace(image=image))
        self.levels[list(hosts), -1] += math.log(factor)

    def judged(self, *, measure_again=False, **options):
        """Only where suspects are measured again may the judged run be disturbed too."""
        current = self._visit(range(len(self.hosts)), self._earlier, self._disturbed * measure_again)
        judgement = judge(current, self.past, **options)
        visits = {}
        for _round in range(2 * measure_again):
            suspects = again.suspects_of(judgement.accusations)
            if suspects.keys() <= visits.keys():
                break
            for place, first in enumerate(current):
                if first.name in suspects and first.name not in visits:
                    visits[first.name] = again.combined(first, list(self._later_visits(place, suspects[first.name])))
            judgement = judge([visits.get(first.name, first) for first in current], self.past, **options)
        return judgement

    def _later_visits(self, place, suspect):
        for _ in range(suspect["visits"]):
            (visit,) = self._visit([place], self._earlier, self._disturbed)
            yield visit
            if again.is_as_before(visit, suspect):
                return

    def _visit(self, places, day, disturbed):
        rng, moulds, run = self._rng, [self._moulds[place] for place in places], run_record(day)
        levels = self.levels[list(places), day] + rng.normal(0, self._of_a_run, len(moulds))
        levels += (rng.random(len(moulds)) < disturbed) * np.log(rng.uniform(1.2, 2, len(moulds)))
        costs = np.array([mould.costs for mould in moulds]) + levels[:, None]
        costs = (costs + rng.normal(0, OF_A_MEASUREMENT, costs.shape)).astype(np.float32)
        return [_like(mould, run, row, f"-{day}" * self._autoscaled) for mould, row in zip(moulds, costs)]


def _like(mould, run, costs, suffix):
    """dataclasses.replace would take a third of a trial's time."""
    known = mould.profile, mould.facts, mould.calls, costs, mould.by_vdso, mould.by_syscall, mould.weak
    names = mould.name + suffix, mould.instance_id + suffix, run["id"], run["started"]
    return type(mould)(*names, *known, True, mould.loaded)
