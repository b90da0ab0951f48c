"""How often an unchanged fleet fails the gate, and what the gate catches. No threshold was set on these seeds."""

from functools import partial

from tests.support.noisy_fleets import KINDS, NoisyFleet
from tests.support.synthetic import CALLS

TRIALS, EARLIER_RUNS, FIRST_SEED = 300, 10, 2_000_000
# A trial on 3,000 hosts takes seconds.
LARGE_TRIALS = 100
MIXED = tuple(KINDS)


def _fails(size, seed, *, earlier=EARLIER_RUNS, measure_again=True, **options):
    return bool(NoisyFleet(size, earlier, seed, kinds=MIXED, **options).judged(measure_again=measure_again).regressions)


def _catches_the_image(types, seed):
    hosts = NoisyFleet(15, 13, seed, types=types, busy=True, autoscaled=True)
    hosts.slow(range(15), 1.3, image="next")
    return bool(hosts.judged(measure_again=True).regressions)


def _names_a_suspect(seed):
    hosts = NoisyFleet(200, EARLIER_RUNS, seed, kinds=MIXED)
    place = hosts.kinds.index("steady")
    hosts.slow([place], 1.25)
    judgement = hosts.judged(measure_again=True)
    return hosts.hosts[place].name in {entry["host"] for entry in (*judgement.regressions, *judgement.inconclusive)}


def _catches_the_group(seed):
    hosts = NoisyFleet(40, EARLIER_RUNS, seed)
    hosts.slow(range(0, 40, 4), 1.15)
    return any(entry["host"] is None for entry in hosts.judged().regressions)


def _catches_the_host(
    size, factor, seed, *, kinds=("steady",), kind="steady", measure_again=False, earlier=EARLIER_RUNS
):
    hosts = NoisyFleet(size, earlier, seed, kinds=kinds)
    place = hosts.kinds.index(kind)
    hosts.levels[place, -1] = hosts.levels[place].max()
    hosts.slow([place], factor)
    return hosts.hosts[place].name in {entry["host"] for entry in hosts.judged(measure_again=measure_again).regressions}


# The title, the trial, and the share of trials within which its outcome must be true.
ROWS = [
    *((f"{size:,} unchanged hosts fail", partial(_fails, size), (0, 0.02)) for size in (30, 300, 3000)),
    ("3,000 fail, after 20 earlier runs", partial(_fails, 3000, earlier=20), (0, 0.02)),
    ("300 busy ones fail", partial(_fails, 300, busy=True), (0, 0.02)),
    ("24 busy, autoscaled ones fail", partial(_fails, 24, earlier=13, busy=True, autoscaled=True), (0, 0.02)),
    ("300 autoscaled ones fail", partial(_fails, 300, autoscaled=True), (0, 0.02)),
    ("300 fail, after 40 earlier runs", partial(_fails, 300, earlier=40), (0, 0.02)),
    ("30 fail, with all 58 measurements", partial(_fails, 30, calls=CALLS), (0, 0.02)),
    ("300 undisturbed, visited once, fail", partial(_fails, 300, measure_again=False, disturbed=0), (0, 0.02)),
    ("A group of 10, 15% slower, is caught", _catches_the_group, (0.99, 1)),
    ("One of 200, 20% slower", partial(_catches_the_host, 200, 1.2), (0.95, 1)),
    ("One of 3,000, 25% slower", partial(_catches_the_host, 3000, 1.25), (0.9, 1)),
    ("One of 200, 20% slower, measured again", partial(_catches_the_host, 200, 1.2, measure_again=True), None),
    ("In a mixed 200, 20% over both modes", partial(_catches_the_host, 200, 1.2, kinds=MIXED, kind="two modes"), None),
    ("In a mixed 200, 25% slower is a suspect", _names_a_suspect, (0.9, 1)),
    (
        "In a mixed 3,000 with 20 runs, it is caught",
        partial(_catches_the_host, 3000, 1.25, kinds=MIXED, measure_again=True, earlier=20),
        (0.9, 1),
    ),
    ("An image, 30% on 15 busy autoscaled hosts", partial(_catches_the_image, 1), (0.95, 1)),
    ("The same, where they are of three types", partial(_catches_the_image, 3), (0.95, 1)),
    ("In a mixed 200, a steady one 50% slower", partial(_catches_the_host, 200, 1.5, kinds=MIXED), None),
]


def main(rows=ROWS, all_seeds=range(FIRST_SEED, FIRST_SEED + TRIALS)):
    met = True
    for title, trial, target in rows:
        seeds = all_seeds[:LARGE_TRIALS] if "3,000" in title else all_seeds
        count = sum(map(trial, seeds))
        wanted = f"target {target[0]:.0%} to {target[1]:.0%}" if target else "no target"
        print(f"{title:<46}{count:>4} of {len(seeds)}{count / len(seeds):>8.1%}  ({wanted})", flush=True)
        met &= not target or target[0] <= count / len(seeds) <= target[1]
    return met
