"""How a guest is reached: a loopback port, and the OpenSSH configuration that names it."""

from __future__ import annotations

import re
import socket
from pathlib import Path

ADDRESS = "127.0.0.1"
# A socket's path has 108 bytes, and ssh adds the port, the user and a suffix.
_LONGEST_SOCKET_FOLDER = 60


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((ADDRESS, preferred))
        except OSError:
            probe.bind((ADDRESS, 0))
        return int(probe.getsockname()[1])


def configured_port(config: Path) -> int:
    """0 if there is none yet."""
    found = re.search(r"(?m)^ *Port (\d+)$", config.read_text()) if config.exists() else None
    return int(found[1]) if found else 0


def write_config(config: Path, name: str, port: int, key: Path) -> None:
    shared = len(bytes(key.parent)) <= _LONGEST_SOCKET_FOLDER
    settings = {
        "HostName": ADDRESS,
        "Port": port,
        "User": "root",
        "IdentityFile": f'"{_literal(key)}"',
        "IdentitiesOnly": "yes",
        "IdentityAgent": "none",
        "BatchMode": "yes",
        # Ports are reused by guests with other host keys.
        "StrictHostKeyChecking": "no",
        "UserKnownHostsFile": "/dev/null",
        "LogLevel": "ERROR",
        "ServerAliveInterval": 5,
        "ServerAliveCountMax": 12,
        "ControlMaster": "auto",
        "ControlPersist": 60,
        "ControlPath": f'"{_literal(key.parent)}/ssh-%p-%r"' if shared else "none",
    }
    config.write_text(f"Host {name} {ADDRESS}\n" + "".join(f"  {item} {value}\n" for item, value in settings.items()))


def _literal(path: Path) -> str:
    return str(path).replace("%", "%%")
