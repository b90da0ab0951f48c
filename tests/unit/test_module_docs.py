"""A module is either meant for users, or says that it is not and what to use."""

import json
import re

import pytest

from tests.support.playbooks import BIN, ROOT, run_in_clone

# Each does a whole job from plain options, and needs no other task's result.
FOR_USERS = {
    "clocksource_bake",
    "clocksource_image",
    "influxdb_setup",
    "publish",
    "regressions",
    "timer_report",
    "timer_sync",
}
MODULES = sorted(path.stem for path in ROOT.glob("plugins/modules/*.py"))


def ansible_doc(*arguments):
    shown = run_in_clone([BIN / "ansible-doc", "--json", *arguments])
    assert shown.returncode == 0, shown.stdout
    return {name.rpartition(".")[2]: entry for name, entry in json.loads(shown.stdout).items()}


@pytest.fixture(scope="module")
def pages():
    return ansible_doc(*(f"fleetclock.timers.{name}" for name in MODULES))


def test_the_list_marks_all_but_the_modules_for_users():
    listed = ansible_doc("--list", "fleetclock.timers")
    assert {name for name, summary in listed.items() if not summary.startswith("(Internal) ")} == FOR_USERS


@pytest.mark.parametrize("name", MODULES)
def test_only_an_internal_module_sends_its_reader_to_a_role(pages, name):
    notes = [note for note in pages[name]["doc"].get("notes", []) if note.startswith("This module is internal.")]
    assert len(notes) == (0 if name in FOR_USERS else 1), "see plugins/doc_fragments/internal.py"
    for role in re.findall(r"C\(fleetclock\.timers\.(\w+)\)", "".join(notes)):
        assert (ROOT / "roles" / role).is_dir()
