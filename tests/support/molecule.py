"""Runs a Molecule scenario from pytest."""

import subprocess

from tests.support.playbooks import BIN, ROOT, environment


def run_scenario(name, scratch, *, timeout=600):
    """Returns the finished process, with both streams in stdout."""
    return subprocess.run(
        [BIN / "molecule", "test", "--scenario-name", name],
        cwd=ROOT,
        env=environment(MOLECULE_EPHEMERAL_DIRECTORY=scratch, MOLECULE_GLOB="molecule/*/molecule.yml", NO_COLOR=1),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )
