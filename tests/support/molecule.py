"""Runs a Molecule scenario from pytest."""

from tests.support.playbooks import BIN, run_in_clone


def run_scenario(name, scratch, *, timeout=600):
    env = {"MOLECULE_EPHEMERAL_DIRECTORY": scratch, "MOLECULE_GLOB": "molecule/*/molecule.yml", "NO_COLOR": 1}
    return run_in_clone([BIN / "molecule", "test", "--scenario-name", name], env=env, timeout=timeout)
