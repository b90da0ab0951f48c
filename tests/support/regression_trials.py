"""Judges synthetic histories in memory, and counts what the check catches and what it invents."""

from dataclasses import replace

from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.judging.judge import judge
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import sample_of

from tests.support.synthetic import USUAL_NOISE, Noise, changed, fleet, host_file, run_record

DISTURBED = 0.05
NOISES = {
    "each measurement": Noise(per_measurement=0.03, disturbed_share=DISTURBED),
    "whole run": Noise(per_measurement=0.0, per_run=0.03, disturbed_share=DISTURBED),
    "both, and hosts differ": Noise(per_measurement=0.03, per_run=0.03, per_host=0.03, disturbed_share=DISTURBED),
}


def samples(hosts, day, *, seed=0, noise=USUAL_NOISE, **run_fields):
    return [sample_of(host_file(host, run_record(day, **run_fields), seed=seed, noise=noise)) for host in hosts]


def history(fleets, **options):
    return [sample for day, hosts in enumerate(fleets) for sample in samples(hosts, day, **options)]


def judged(fleets, *, baseline=None, noise=USUAL_NOISE, seed=0):
    """Judges the last list of hosts against the others. Only past runs are ever disturbed."""
    current = samples(fleets[-1], len(fleets) - 1, seed=seed, noise=replace(noise, disturbed_share=0))
    return judge(current, history(fleets[:-1], seed=seed, noise=noise), baseline)


def host_rates(size, runs, noise, *, seed=0):
    """The shares of hosts whose 20% slowdown their own history catches, and of sound hosts that raise any alarm."""
    hosts = fleet(size)
    past, calm = history([hosts] * runs, seed=seed, noise=noise), replace(noise, disturbed_share=0)
    slow = judge(samples(changed(hosts, slowdown=1.2), runs, seed=seed, noise=calm), past).regressions
    sound = judge(samples(hosts, runs, seed=seed, noise=calm), past).regressions
    caught = {entry["host"] for entry in slow if entry["kind"] == "history"}
    return len(caught) / size, len({entry["host"] for entry in sound}) / size


def gate_verdict(size, runs, slowdown, noise, *, seed=0):
    """Every run has new hosts, and the last has a new image too."""
    fleets = [fleet(size, types=1, prefix=f"day{day}-") for day in range(runs + 1)]
    fleets[-1] = changed(fleets[-1], image="next", slowdown=slowdown)
    judgement = judged(fleets, noise=noise, seed=seed)
    return "fail" if judgement.regressions else "inconclusive" if judgement.inconclusive else "pass"
