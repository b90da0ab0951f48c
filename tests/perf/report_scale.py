"""The report for 10,000 hosts, each with the measurements of a real default run. One in ten has a finding."""

import json
import os
import tempfile
import time
from pathlib import Path

from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.host_file import read_host_file
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder
from selenium.webdriver.common.by import By

from tests.perf._overhead import timed
from tests.support.browser import chromium
from tests.support.playbooks import playbook_command
from tests.support.synthetic import HARDWARE

HOSTS = int(os.environ.get("REPORT_HOSTS", 10_000))
_MOST_RATIO = 3


def main():
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        settings = {"timer_results_dir": scratch, "timer_results_run_id": "run"}
        timed(playbook_command("benchmark", **settings))
        _multiply(run / "hosts/localhost.json")
        built = timed(playbook_command("report", **settings))
        is_quick = _beside_parsing(RunFolder(run))
        megabytes = (run / "report.html").stat().st_size / 1e6
        opened, filtered, shown = _in_chromium(run / "report.html")
        folder_mb = sum(path.stat().st_size for path in run.rglob("*")) / 1e6
    print(f"{HOSTS} hosts: built in {built.wall:.0f} s and {built.memory_mb:.0f} MB of memory (under 1,000)")
    print(f"{megabytes:.1f} MB (under 15); run folder {folder_mb:.0f} MB")
    print(f"Opened in {opened:.1f} s and filtered to {shown} in {filtered:.1f} s (under 3 together)")
    is_small = built.memory_mb < 1000 and megabytes < 15
    return is_quick and is_small and shown == f"10 of {HOSTS:,}" and opened + filtered < 3


def _beside_parsing(folder):
    """Prints the CPU time of all that a report writes, over that of parsing the host files before and after it."""
    paths = folder.host_paths()
    before = _cpu_seconds(read_host_file, paths)
    report = _cpu_seconds(write_outputs, [folder])
    parsing = (before + _cpu_seconds(read_host_file, paths)) / 2
    bare = _cpu_seconds(lambda path: json.loads(path.read_bytes()), paths)
    print(f"CPU: {report:.1f} s, which is {report / parsing:.2f} times the {parsing:.1f} s of parsing (at most 3)")
    print(f"That is {report / bare:.2f} times the {bare:.1f} s of json.loads alone, which checks nothing")
    return report <= _MOST_RATIO * parsing


def _cpu_seconds(work, items):
    started = time.process_time()
    for item in items:
        work(item)
    return time.process_time() - started


def _in_chromium(page):
    """Each time includes painting the result."""
    with chromium() as browser:
        # The browser finishes its own start with the first page that it paints.
        browser.get("data:text/html,<p>Ready")
        browser.get_screenshot_as_png()
        started = time.monotonic()
        browser.get(page.as_uri())
        browser.get_screenshot_as_png()
        opened = time.monotonic()
        browser.find_element(By.ID, "filter").send_keys(f"host{HOSTS - 1:04}"[:-1])
        browser.get_screenshot_as_png()
        return opened - started, time.monotonic() - opened, browser.find_element(By.ID, "shown").text


def _multiply(path):
    record = json.loads(path.read_text())
    path.unlink()
    for number in range(HOSTS):
        kind, cpu_model, _cost = HARDWARE[number % len(HARDWARE)]
        name = f"host{number:04}"
        record["host"].update(name=name, instance_type=kind, cpu_model=cpu_model, image=f"v{number % 3}")
        evidence = f"Each call took {500 + number % 97} ns."
        slow = {
            "id": "syscall-fallback",
            "severity": "warning",
            "message": "It is slow.",
            "evidence": evidence,
        }
        findings = record["findings"] + [slow] * (number % 10 == 0)
        path.with_name(f"{name}.json").write_text(json.dumps({**record, "findings": findings}))
