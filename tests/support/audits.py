"""Runs the audit playbook, and reads what it found."""

import tempfile
from pathlib import Path

from tests.support.playbooks import run_playbook
from tests.support.runs import host_files, run_folders


def audit_of(inventory, scratch, *arguments, **variables):
    """The file of the inventory's one host."""
    results = Path(tempfile.mkdtemp(dir=scratch))
    done = run_playbook("audit", "-i", inventory, *arguments, timer_results_dir=results, **variables)
    assert done.returncode == 0, done.stdout
    (record,) = host_files(run_folders(results)[0]).values()
    return record


def alarms(record):
    """The warnings and worse, as id: severity."""
    return {found["id"]: found["severity"] for found in reversed(record["findings"]) if found["severity"] != "info"}


def finding(record, name):
    return next(found for found in record["findings"] if found["id"] == name)
