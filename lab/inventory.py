"""Ansible inventories of guests."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import ssh
from .guest import Guest

GROUP = "lab"


def connection_variables(guest: Guest) -> dict[str, Any]:
    return {
        "ansible_host": ssh.ADDRESS,
        "ansible_port": guest.port,
        "ansible_user": "root",
        "ansible_ssh_common_args": shlex.join(["-F", str(guest.ssh_config)]),
        # Under emulation, a login on a busy machine can outlast the default of 10 s.
        "ansible_ssh_timeout": 60,
        "ansible_python_interpreter": "/usr/bin/python3",
    }


def write_inventory(
    path: Path, hosts: Mapping[str, Guest], variables: Mapping[str, Mapping[str, Any]] | None = None
) -> Path:
    """Several aliases may name one guest. The file is JSON, which Ansible reads as .json or .yml."""
    entries = {
        alias: {**connection_variables(guest), **(variables or {}).get(alias, {})} for alias, guest in hosts.items()
    }
    path.write_text(json.dumps({GROUP: {"hosts": entries}}, indent=2) + "\n")
    return path


def script_inventory(guests: list[Guest]) -> str:
    """What an inventory script prints."""
    variables = {guest.name: connection_variables(guest) for guest in guests}
    return json.dumps({GROUP: {"hosts": list(variables)}, "_meta": {"hostvars": variables}})
