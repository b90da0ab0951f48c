"""The Makefile's test tiers: `make test-all` leaves no slow test out, and runs none twice."""

import re

from tests.support.playbooks import ROOT, run_in_clone


def test_each_test_file_is_in_exactly_one_slow_target():
    planned = run_in_clone(["make", "--dry-run", "test-all", "ARGS="], env={"MAKEFLAGS": ""})
    assert planned.returncode == 0, planned.stdout
    commands = [line for line in planned.stdout.splitlines() if line.startswith("pytest -m slow ")]
    chosen = [ROOT / word for word in " ".join(commands).split() if word.startswith("tests/")]
    # Proxmox's tests need a checkout of its tool, and have a target apart.
    files = [file for tier in ("unit", "integration", "lab") for file in ROOT.glob(f"tests/{tier}/**/test_*.py")]

    assert files and all(path.exists() for path in chosen)
    for file in files:
        assert len([path for path in chosen if file.is_relative_to(path)]) == 1, file


def test_the_files_that_the_quick_target_leaves_out_exist():
    planned = run_in_clone(["make", "--dry-run", "quick", "ARGS="], env={"MAKEFLAGS": ""})
    ignored = re.findall(r"--ignore=(\S+)", planned.stdout)
    assert ignored and [name for name in ignored if not (ROOT / name).exists()] == []
