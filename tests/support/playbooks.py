"""Runs playbooks the way an operator does."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


def environment(**overrides):
    return {
        **os.environ,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_NOCOLOR": "1",
        # The default to come. What works without injected facts works with them.
        "ANSIBLE_INJECT_FACT_VARS": "false",
        **{name: str(value) for name, value in overrides.items()},
    }


def playbook_command(name, *arguments, **variables):
    return [str(BIN / "ansible-playbook"), f"playbooks/{name}.yml", *map(str, arguments), "-e", _as_json(variables)]


def run_playbook(name, *arguments, env=None, timeout=600, **variables):
    return run_in_clone(playbook_command(name, *arguments, **variables), env=env, timeout=timeout)


def run_in_clone(command, *, env=None, timeout=600):
    """Returns the finished process, with both streams in stdout."""
    return subprocess.run(
        command,
        cwd=ROOT,
        env=environment(**(env or {})),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
        check=False,
    )


def _as_json(variables):
    return json.dumps(variables, default=str)
