"""The report for 1,000 hosts, each with the measurements of a real default run."""

import json
import tempfile
import time
from pathlib import Path

from tests.perf._overhead import timed
from tests.support.browser import chromium
from tests.support.playbooks import playbook_command
from tests.support.synthetic import HARDWARE

HOSTS = 1000


def main():
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        settings = {"timer_results_dir": scratch, "timer_results_run_id": "run"}
        timed(playbook_command("benchmark", **settings))
        _multiply(run / "hosts/localhost.json")
        built = timed(playbook_command("report", **settings))
        megabytes = (run / "report.html").stat().st_size / 1e6
        with chromium() as browser:
            started = time.monotonic()
            browser.get((run / "report.html").as_uri())
            browser.get_screenshot_as_png()
            opened = time.monotonic() - started
            rows = browser.execute_script("return document.querySelectorAll('#fleet-table tbody tr').length")
        folder_mb = sum(path.stat().st_size for path in run.rglob("*")) / 1e6
    print(f"{rows} hosts: built in {built.wall:.1f} s (under 30) and {built.memory_mb:.0f} MB of memory")
    print(
        f"{megabytes:.1f} MB (under 10), opened and painted in {opened:.1f} s (under 3); run folder {folder_mb:.0f} MB"
    )
    return rows == HOSTS and built.wall < 30 and megabytes < 10 and opened < 3


def _multiply(path):
    record = json.loads(path.read_text())
    path.unlink()
    for number in range(HOSTS):
        kind, cpu_model, _cost = HARDWARE[number % len(HARDWARE)]
        record["host"].update(name=f"host{number:04}", instance_type=kind, cpu_model=cpu_model, image=f"v{number % 3}")
        path.with_name(f"host{number:04}.json").write_text(json.dumps(record))
