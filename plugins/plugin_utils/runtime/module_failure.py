"""Why a module or a script did not run on a host."""

from __future__ import annotations

import re
from typing import Mapping

from ...module_utils.system.linux import not_linux

# By ID or ID_LIKE, and the major release where that matters. The first that fits counts.
_PYTHON_PACKAGES = (
    ("amzn", "2", "amazon-linux-extras install python3.8"),
    ("rhel", "7", "yum install rh-python38, from Software Collections"),
    ("rhel", "8", "dnf install python3.11"),
    ("ol", "8", "dnf install python3.11"),
    ("fedora", None, "dnf install python3"),
    ("ubuntu", "18", "apt-get install python3.8"),
    ("debian", None, "apt-get install python3"),
    ("suse", "15", "zypper install python311"),
    ("suse", None, "zypper install python3"),
    ("alpine", None, "apk add python3"),
    ("arch", None, "pacman -S python"),
)
_BECOME = r"(sudo|su|doas|pbrun|pfexec|dzdo|ksu|pmrun|sesu|machinectl|run0)"
# As dash, bash and zsh say it.
_NO_BECOME = re.compile(
    rf"(?:^|[\s/]){_BECOME}: (?:(?:command )?not found|No such file)|command not found: {_BECOME}\b"
)
# Part of a script or of its answer. That says nothing to a reader, and may hold the host's files.
_ENCODED = re.compile(r"\S*(?:[A-Za-z0-9+/=]{60,}\s*)+")


def module_failure(result: Mapping[str, object]) -> str:
    said = _said(result)
    if _NO_BECOME.search(said):
        return shell_failure(said)
    if lacks_python(result):
        return (
            f"No usable Python: {said[-300:] or result.get('msg')}. {result.get('python_advice') or python_advice({})}"
        )
    return f"{result.get('msg', 'The module failed.')} {said[-600:]}".strip()


def shell_failure(said: str) -> str:
    """From what the host printed in place of an answer."""
    if missing := _NO_BECOME.search(said):
        return (
            f"The host has no {missing[1] or missing[2]}, with which Ansible was to become root. Install it, set "
            "ansible_become_method, or log in as root with ansible_become=false."
        )
    if "not recognized as" in said:
        return str(not_linux("Windows"))
    said = _ENCODED.sub("[encoded data]", said).rstrip(".") or "it said nothing"
    return (
        f"The host did not run /bin/sh: {said}. It needs a login with a POSIX shell, whose login scripts do not read "
        "standard input."
    )


def lacks_python(result: Mapping[str, object]) -> bool:
    said = _said(result)
    too_old = "SyntaxError" in said or "minimum of Python" in str(result.get("msg"))
    return (result.get("rc") in (126, 127) or too_old) and not _NO_BECOME.search(said)


def python_advice(release: Mapping[str, str]) -> str:
    family = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    major = release.get("VERSION_ID", "").partition(".")[0]
    fitting = (how for name, version, how in _PYTHON_PACKAGES if name in family and version in (None, major))
    how = next(fitting, None)
    install = f"Install it with `{how}`" if how else "Install it"
    return f"Hosts need Python 3.8 or newer for this playbook. {install}, or set ansible_python_interpreter."


def _said(result: Mapping[str, object]) -> str:
    return " ".join(str(result.get(stream) or "").strip() for stream in ("module_stdout", "module_stderr")).strip()
