"""The whole `full` profile on two CPUs with one JVM, against its five minutes. The programs are built beforehand."""

import os
import tempfile
import time
from pathlib import Path

from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.programs import build_programs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import bench_options

from tests.support.playbooks import ROOT, run_playbook
from tests.support.runs import host_files

LIMIT_SECONDS = 300


def main() -> bool:
    cache = BuildCache(str(ROOT / ".cache/test-programs"))
    settings = {"timer_bench_profile": "full", "timer_bench_max_workers": min(2, len(os.sched_getaffinity(0)))}
    build_programs(cache, [bench_options("localhost", settings.get)], may_install=False)
    with tempfile.TemporaryDirectory() as folder:
        places = {"timer_results_dir": folder, "timer_bench_work_dir": folder, "timer_bench_cache_dir": cache.folder}
        started = time.monotonic()
        done = run_playbook("benchmark", timer_results_run_id="run", **settings, **places)
        seconds = time.monotonic() - started
        record = host_files(Path(folder, "run"))["localhost"]
    for step in record["conditions"]:
        print(f"{step['step']:16}{step['seconds']:6.0f} s")
    harnesses = {row["harness"] for row in record["measurements"]}
    passed = done.returncode == 0 and harnesses == {"native", "jmh", "hyperfine"} and seconds < LIMIT_SECONDS
    print(f"{'in all':16}{seconds:6.0f} s, limit {LIMIT_SECONDS} s  {'ok' if passed else 'MISSED'}")
    return passed
