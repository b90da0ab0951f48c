"""The options of the running ansible-playbook that say how to reach the hosts, and none that say what to do there."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Iterator

import yaml
from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.parsing.splitter import parse_kv

from ..collection import ROOT
from ..runs.way_in import HIDDEN, WayIn, shortened
from ..settings.specs import role_of

# By Ansible's name for each: the option, and the setting that gives its default.
_PLAIN = {
    "inventory": ("-i", "DEFAULT_HOST_LIST"),
    "remote_user": ("-u", "DEFAULT_REMOTE_USER"),
    "connection": ("-c", "DEFAULT_TRANSPORT"),
    "private_key_file": ("--private-key", "DEFAULT_PRIVATE_KEY_FILE"),
    "connection_password_file": ("--connection-password-file", "CONNECTION_PASSWORD_FILE"),
    "become_method": ("--become-method", "DEFAULT_BECOME_METHOD"),
    "become_user": ("--become-user", "DEFAULT_BECOME_USER"),
    "become_password_file": ("--become-password-file", "BECOME_PASSWORD_FILE"),
    "vault_ids": ("--vault-id", ""),
    "vault_password_files": ("--vault-password-file", ""),
}
_SWITCHES = {"ask_pass": "-k", "become_ask_pass": "-K", "ask_vault_pass": "--ask-vault-pass"}
_PASSED_ON = ("ssh_common_args", "ssh_extra_args", "scp_extra_args", "sftp_extra_args")
_SHOWN_VARIABLES = re.compile(
    r"timer_results_dir|clocksource_ledger_dir"
    r"|ansible_(user|port|connection|python_interpreter|(ssh_)?private_key_file|become(_method|_user)?)"
)


def way_in() -> WayIn:
    here = str(Path.cwd())
    playbook = Path(next(iter(context.CLIARGS.get("args") or ()), ""))
    tune = str(playbook.with_name("tune.yml")) if is_our_playbook(playbook) else "fleetclock.timers.tune"
    return {"folder": here, "tune": tune, "options": list(_options(here))}


def is_our_playbook(path: Path) -> bool:
    return path.is_file() and path.resolve().parent == (ROOT / "playbooks").resolve()


def _options(here: str) -> Iterator[str]:
    given = context.CLIARGS
    for name, (option, setting) in _PLAIN.items():
        values = _as_list(given.get(name))
        for value in values if values != _as_list(getattr(constants, setting, None)) else ():
            yield from (option, shortened(value, here))
    yield from (option for name, option in _SWITCHES.items() if given.get(name))
    yield from (f"--{name.replace('_', '-')}={HIDDEN}" for name in _PASSED_ON if given.get(name))
    for value in dict.fromkeys(shown for text in given.get("extra_vars") or () for shown in _variables(text, here)):
        yield from ("-e", value)


def _variables(text: str, here: str) -> Iterator[str]:
    """Our own settings are left out: one run's leave to reboot or to force must not pass to the next."""
    if text.startswith("@"):
        yield f"@{shortened(text[1:], here)}"
        return
    try:
        named = yaml.safe_load(text) if text.startswith(("{", "[")) else parse_kv(text)
    except (yaml.YAMLError, AnsibleError):
        named = None
    for name, value in named.items() if isinstance(named, dict) else [("?", None)]:
        if _SHOWN_VARIABLES.fullmatch(str(name)):
            plain = isinstance(value, str) and re.fullmatch(r"[\w./@-]+", value)
            yield f"{name}={value}" if plain else json.dumps({name: value}, default=str)
        elif not role_of(str(name)) or _is_safeguard(str(name)):
            yield f"@{HIDDEN}"


def _is_safeguard(name: str) -> bool:
    return bool(re.fullmatch(r"clocksource_(health_\w+|failure_domain|batch_max|hold_seconds)", name))


def _as_list(value: object) -> list[str]:
    return [str(one) for one in value] if isinstance(value, (list, tuple)) else [str(value)] if value else []
