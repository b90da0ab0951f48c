"""The report for 10,000 hosts, each with the measurements of a real default run. One in ten has a finding."""

import json
import tempfile
import time
from pathlib import Path

from selenium.webdriver.common.by import By

from tests.perf._overhead import timed
from tests.support.browser import chromium
from tests.support.playbooks import playbook_command
from tests.support.synthetic import HARDWARE

HOSTS = 10_000


def main():
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        settings = {"timer_results_dir": scratch, "timer_results_run_id": "run"}
        timed(playbook_command("benchmark", **settings))
        _multiply(run / "hosts/localhost.json")
        built = timed(playbook_command("report", **settings))
        megabytes = (run / "report.html").stat().st_size / 1e6
        opened, filtered, shown = _in_chromium(run / "report.html")
        folder_mb = sum(path.stat().st_size for path in run.rglob("*")) / 1e6
    print(f"{HOSTS} hosts: built in {built.wall:.0f} s and {built.memory_mb:.0f} MB of memory (under 1,000)")
    print(f"{megabytes:.1f} MB (under 15); run folder {folder_mb:.0f} MB")
    print(f"Opened in {opened:.1f} s and filtered to {shown} in {filtered:.1f} s (under 3 together)")
    return shown == f"10 of {HOSTS:,}" and built.memory_mb < 1000 and megabytes < 15 and opened + filtered < 3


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
        browser.find_element(By.ID, "filter").send_keys("host999")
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
