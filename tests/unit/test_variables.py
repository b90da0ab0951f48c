"""Defaults, argument specs and code must tell one story."""

from typing import get_origin, get_type_hints

import pytest
import yaml
from ansible_collections.fleetclock.timers.plugins.module_utils.profiling.options import ProfileOptions
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.request import BenchOptions

from tests.support.playbooks import ROOT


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


@pytest.mark.parametrize(("role", "options"), [("timer_bench", BenchOptions), ("timer_profile", ProfileOptions)])
def test_a_host_takes_what_its_role_declares(role, options):
    specs = declared(ROOT / "roles" / role)
    for name, hint in get_type_hints(options).items():
        assert specs[f"{role}_{name}"]["type"] == (get_origin(hint) or hint).__name__, name
