"""All that a playbook does, a user's own play can do, and the role's documentation shows how."""

import re

import pytest
import yaml

from tests.support.playbooks import ROOT
from tools.variable_reference import entry_point_of

SPECS = {
    path.parents[1].name: yaml.safe_load(path.read_text())["argument_specs"]
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml"))
}
VARIABLES = {name for entries in SPECS.values() for entry in entries.values() for name in entry.get("options", {})}


@pytest.mark.parametrize("playbook", sorted(ROOT.glob("playbooks/*.yml")), ids=lambda path: path.stem)
def test_a_playbook_only_names_a_documented_entry_point(playbook):
    [play] = yaml.safe_load(playbook.read_text())
    assert set(play) - {"vars"} == {"name", "hosts", "gather_facts", "tasks"}
    assert set(play.get("vars", ())) <= VARIABLES
    assert [set(task) for task in play["tasks"]] == [{"name", "ansible.builtin.import_role"}]
    role, name = entry_point_of(playbook)
    assert name in SPECS[role], f"describe it in roles/{role}/meta/argument_specs.yml"
    assert play["tasks"][0]["ansible.builtin.import_role"].get("rolespec_validate") is False, "it costs a task a host"


@pytest.mark.parametrize(("role", "name"), [(role, name) for role, entries in SPECS.items() for name in entries])
def test_an_entry_point_has_a_description_and_an_example_of_itself(role, name, tmp_path):
    spec = SPECS[role][name]
    assert (ROOT / f"roles/{role}/tasks/{name}.yml").exists()
    assert spec["short_description"] and spec["description"]
    example = tmp_path / "example.yml"
    example.write_text(spec["examples"])
    assert entry_point_of(example) == (role, name)
    named = re.findall(rf"\b(?:{'|'.join(SPECS)})_\w*[a-z]\b", f"{spec['description']} {spec['examples']}")
    assert set(named) <= VARIABLES
    assert spec["short_description"] in (ROOT / "docs/variables.md").read_text()
