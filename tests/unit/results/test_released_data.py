"""What release 0.1.0 wrote opens whole. In its host files, only the kernel's name and command line were shortened."""

import json
import shutil

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.kernel.sysfs import Choice
from ansible_collections.fleetclock.timers.plugins.module_utils.switching import undo_record
from ansible_collections.fleetclock.timers.plugins.plugin_utils.regressions.verdicts import read_verdicts
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.outputs import write_outputs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support import boot_roots
from tests.support.playbooks import ROOT
from tests.support.runs import host_files

SAMPLES = ROOT / "tests/data/release-0.1.0"
ROOTS = json.loads((SAMPLES / "roots.json").read_text())


@pytest.mark.parametrize("run", ["audit", "benchmark", "profile"])
def test_a_run_is_read_with_every_field_and_fits_todays_schema(run, tmp_path):
    fleet = write_outputs(RunFolder(shutil.copytree(SAMPLES / "results" / run, tmp_path / run)))
    assert [host.record for host in fleet.hosts] == list(host_files(tmp_path / run).values())


def test_its_verdicts_are_read_with_every_field():
    run = SAMPLES / "results/benchmark"
    assert read_verdicts(run) == json.loads((run / "regressions.json").read_text())


@pytest.mark.parametrize("setup", ROOTS)
def test_a_root_that_it_tuned_reverts_exactly(setup, tmp_path):
    root = boot_roots.build(tmp_path, ROOTS[setup]["tuned"])
    assert undo_record.read(tmp_path) == (Choice("kvm-clock", pinned=False), "tsc", "a-boot")

    boot_roots.revert(root)
    undo_record.remove(tmp_path)

    left = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*") if path.is_file()}
    assert left == ROOTS[setup]["before"]
