"""Debian's Packer, with its call home turned off."""

import subprocess

from tests.support.playbooks import ROOT, environment


def packer(*arguments, scratch, timeout=900, **variables):
    command = ["packer", arguments[0], *(f"-var={name}={value}" for name, value in variables.items()), *arguments[1:]]
    settings = environment(CHECKPOINT_DISABLE=1, PACKER_NO_COLOR=1, PACKER_CACHE_DIR=scratch, PACKER_CONFIG_DIR=scratch)
    # timeout(1) signals the whole group, so that a builder cannot outlive a Packer that hangs.
    limited = ["timeout", "--kill-after=20", str(timeout), *command]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    # Not in the project's folder, whose ansible.cfg would hide a template that cannot find the collection.
    return subprocess.run(limited, cwd=scratch, env=settings, text=True, check=False, **pipes)


def template(builder):
    return str(ROOT / "packer" / builder)
