"""How far load moves this machine's figures. The gate's assumptions must cover it."""

import math
import statistics
import tempfile

from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.comparing.subjects import subjects_of
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.samples import sample_of

from tests.perf.regression_real_runs import load
from tests.support.noisy_fleets import OF_A_BUSY_RUN, OF_A_RUN
from tests.support.playbooks import run_playbook
from tests.support.runs import host_files, run_folders

PAIRS = 6


def _sample():
    with tempfile.TemporaryDirectory() as folder:
        done = run_playbook("benchmark", timer_results_dir=folder, timer_bench_max_workers=1)
        assert done.returncode == 0, done.stdout
        return sample_of(host_files(run_folders(folder)[0])["localhost"])


def main():
    levels, marked = {False: [], True: []}, 0
    for is_loaded in [False, True] * PAIRS:
        with load(is_loaded):
            sample = _sample()
        levels[is_loaded].append(statistics.fmean(sample.costs[subjects_of(sample.calls)[0].columns].tolist()))
        marked += is_loaded and sample.loaded
    idle, busy = (statistics.stdev(levels[is_loaded]) for is_loaded in (False, True))
    shift = math.expm1(statistics.median(levels[True]) - statistics.median(levels[False]))
    print(f"Between idle runs: {idle:.1%} (assumed: {OF_A_RUN:.1%})")
    print(f"Between runs beside busy loops: {busy:.1%} (assumed: {OF_A_BUSY_RUN:.1%}); {marked} of {PAIRS} are marked")
    print(f"Load moved the median by {shift:+.1%}")
    return marked == PAIRS and idle <= OF_A_RUN and busy <= OF_A_BUSY_RUN
