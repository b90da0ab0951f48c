"""A new clock, finding or boot loader takes one file. These fail for each step that was forgotten."""

import ast
import re
from importlib import import_module

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.loaders.known import LOADERS
from ansible_collections.fleetclock.timers.plugins.module_utils.records.measurement import HEADLINE_CALLS
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import references
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings import judging
from ansible_collections.fleetclock.timers.plugins.plugin_utils.findings.finding import Rule
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.sections import costs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.clocks import CLOCKS

from tests.support import boot_roots
from tests.support.boot_roots import EDITABLE
from tests.support.playbooks import ROOT
from tools import finding_reference, generated

RULE_FILES = sorted((ROOT / "plugins/plugin_utils/findings/rules").glob("[a-z]*.py"))
TESTS = "".join(path.read_text() for ending in ("py", "yml") for path in (ROOT / "tests").rglob(f"*.{ending}"))


@pytest.mark.parametrize("name", generated.FILES)
def test_a_generated_file_is_current(name):
    assert (ROOT / name).read_text() == generated.FILES[name](), "run `make generated`"


def test_the_calls_that_are_picked_by_name_are_in_the_catalogue():
    picked = {*references.JMH_BENCHMARKS, *costs.CALLS, *(name for _language, name in HEADLINE_CALLS)}
    assert picked <= {clock.name for clock in CLOCKS}


@pytest.mark.parametrize("path", RULE_FILES, ids=lambda path: path.stem)
def test_whatever_makes_a_finding_is_a_rule_that_explains_it(path):
    module = import_module(f"{judging.__package__}.rules.{path.stem}")
    for function in (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.FunctionDef)):
        calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
        ids = [call.args[0] for call in calls if ast.unparse(call.func) == "Finding"]
        if ids:
            rule = getattr(module, function.name)
            assert isinstance(rule, Rule), f"{function.name} never runs: give it @rule"
            assert rule in judging.all_rules(), f"{function.name} never runs: list its file in all_rules"
            assert {one.value for one in ids if isinstance(one, ast.Constant)} <= set(rule.ids)
            assert rule.meaning, f"{function.name} needs a docstring, for the manual"


@pytest.mark.parametrize("name", finding_reference.meanings())
def test_a_finding_has_a_test(name):
    assert re.search(rf"(?<![\w-]){name}(?![\w-])", TESTS), f"no test names {name}"


def test_every_boot_loader_has_a_set_up_for_the_editors_shared_tests(tmp_path):
    tested = {boot_roots.tune(boot_roots.build(tmp_path / name, files)).loader for name, files in EDITABLE.items()}
    assert tested == {loader.name for loader in LOADERS if not loader.is_tool}, "add its files to EDITABLE"


@pytest.mark.parametrize("loader", [loader for loader in LOADERS if loader.is_tool])
def test_a_tool_that_is_run_has_a_test_on_a_booted_guest(loader):
    on_guests = [path.read_text() for folder in ("lab", "proxmox") for path in (ROOT / "tests" / folder).rglob("*.py")]
    assert any(f'["loader"] == "{loader.name}"' in text for text in on_guests)


def test_only_the_runtime_package_uses_the_private_names_of_ansible():
    private = re.compile(r"\._(task|connection|templar|inventory\.|execute_module|low_level|loader|play_context)")
    using = {path.parent.name for path in (ROOT / "plugins").rglob("*.py") if private.search(path.read_text())}
    assert using == {"runtime"}
