"""Why a module did not run on a host."""

from __future__ import annotations

import re
from typing import Mapping

_PYTHON_ADVICE = (
    "Hosts need Python 3.8 or newer: install python3 (python3.11 on RHEL 8, python3.8 from amazon-linux-extras on "
    "Amazon Linux 2), or set ansible_python_interpreter."
)
_BECOME = r"(sudo|su|doas|pbrun|pfexec|dzdo|ksu|pmrun|sesu|machinectl|run0)"
# As dash, bash and zsh say it.
_NO_BECOME = re.compile(
    rf"(?:^|[\s/]){_BECOME}: (?:(?:command )?not found|No such file)|command not found: {_BECOME}\b"
)


def module_failure(result: Mapping[str, object]) -> str:
    said = " ".join(str(result.get(stream) or "").strip() for stream in ("module_stdout", "module_stderr")).strip()
    if missing := _NO_BECOME.search(said):
        return (
            f"The host has no {missing[1] or missing[2]}, with which Ansible was to become root. Install it, set "
            "ansible_become_method, or log in as root with ansible_become=false."
        )
    if result.get("rc") in (126, 127) or "SyntaxError" in said or "minimum of Python" in str(result.get("msg")):
        return f"No usable Python: {said[-300:] or result.get('msg')}. {_PYTHON_ADVICE}"
    return f"{result.get('msg', 'The module failed.')} {said[-600:]}".strip()
