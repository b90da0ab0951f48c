"""Defaults, argument specs, code and the reference must tell one story."""

import pytest
import yaml
from ansible_collections.fleetclock.timers.plugins.module_utils.bench.request import OPTIONS

from tests.support.playbooks import ROOT
from tools import variable_reference


def declared(role):
    entry_points = yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]
    return {name: spec for entry in entry_points.values() for name, spec in entry.get("options", {}).items()}


@pytest.mark.parametrize("role", sorted((ROOT / "roles").iterdir()), ids=lambda role: role.name)
def test_every_default_is_declared_alike(role):
    specs = declared(role)
    defaults = yaml.safe_load((role / "defaults/main.yml").read_text())
    assert set(defaults) <= set(specs)
    assert {name: defaults.get(name) for name in specs if "default" in specs[name]} == {
        name: spec["default"] for name, spec in specs.items() if "default" in spec
    }


def test_the_benchmark_takes_what_its_role_declares():
    specs = declared(ROOT / "roles/timer_bench")
    for name, option in OPTIONS.items():
        spec = specs[f"timer_bench_{name}"]
        assert (spec["type"], spec["default"]) == (option["type"], option["default"])


def test_the_reference_is_current():
    assert variable_reference.PAGE.read_text() == variable_reference.render(), "run `make docs`"
