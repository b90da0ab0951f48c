"""Ten consecutive benchmarks of this machine must raise no regression."""

import tempfile

from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.check import check
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import list_runs

from tests.support.playbooks import run_playbook

RUNS = 10


def measure(folder):
    for _ in range(RUNS):
        done = run_playbook("benchmark", timer_results_dir=folder, timer_bench_install_tools=False)
        assert done.returncode == 0, done.stdout


def judge(folder):
    alarms = 0
    for number, run in enumerate(list_runs(folder), 1):
        verdicts = check(folder, run.id).verdicts
        alarms += len(verdicts["regressions"])
        print(f"run {number:2}  {verdicts['verdict']:<12}", *(entry["kind"] for entry in verdicts["inconclusive"]))
        for entry in verdicts["regressions"]:
            print(f"        {entry['message']}")
    print(f"{alarms} regressions in {RUNS} runs (target: none)")
    return alarms == 0


def main():
    with tempfile.TemporaryDirectory() as folder:
        measure(folder)
        return judge(folder)
