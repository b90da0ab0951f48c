"""The operator's own command line, made into the ones that carry a rollout on or take it back."""

from __future__ import annotations

import re
from typing import Iterator, Sequence

import yaml
from ansible.errors import AnsibleError
from ansible.parsing.splitter import parse_kv

from ..runs.way_in import HIDDEN, command_line
from ..settings.specs import is_secret, role_of, specs_of

_MOST_HOSTS_NAMED = 30
_OUR_TUNE = re.compile(r"(?:^|/)playbooks/(tune)\.yml$|^fleetclock\.timers\.(tune)$")
# Options with a value that is looked at. Ansible takes any unambiguous start of a long option.
_EXTRA_VARS = re.compile(r"-e|--e[a-z-]*")
_LIMIT = re.compile(r"-l|--lim[a-z]*")
_PASSED_ON = re.compile(r"--(ssh|scp|sftp)-[a-z-]*")


class NextCommands:
    """Values that may be secret are left out, in a way that makes the command fail unless they are filled in."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._options = list(_paired(arguments))

    def go_on(self) -> str:
        return _line(self._options)

    def go_back(self, hosts: Sequence[str]) -> str:
        options = [[_as_revert(words[0]), *words[1:]] for words in self._options]
        if options == self._options:
            options.append(["-e", "clocksource_state=absent"])
        # In a limit, these characters would make a name a pattern.
        if len(hosts) <= _MOST_HOSTS_NAMED and not any(re.search(r"[,:*?!&~@\[\s]", name) for name in hosts):
            options = [*(words for words in options if not _LIMIT.fullmatch(words[0])), ["--limit", ",".join(hosts)]]
        return _line(options)


def _paired(arguments: Sequence[str]) -> Iterator[list[str]]:
    words = iter(arguments)
    for word in words:
        # Short switches may come bundled before the one that takes a value, as in -ve.
        short = re.fullmatch(r"(-[vbkKCDJ]*)([el])=?(.*)", word, re.DOTALL)
        if short and short[1] != "-":
            yield [short[1]]
        option, _equals, value = (f"-{short[2]}", "", short[3]) if short else word.partition("=")
        if not any(pattern.fullmatch(option) for pattern in (_EXTRA_VARS, _LIMIT, _PASSED_ON)):
            yield [word]
            continue
        value = value or next(words, "")
        if _PASSED_ON.fullmatch(option):
            value = HIDDEN
        elif _EXTRA_VARS.fullmatch(option) and not _can_be_shown(value):
            value = f"@{HIDDEN}"
        yield [option, value]


def _can_be_shown(extra_vars: str) -> bool:
    if extra_vars.startswith("@"):
        return True
    try:
        names = yaml.safe_load(extra_vars) if extra_vars.startswith(("{", "[")) else parse_kv(extra_vars)
    except (yaml.YAMLError, AnsibleError):
        return False
    return isinstance(names, dict) and all(_is_plain_setting(str(name)) for name in names)


def _is_plain_setting(name: str) -> bool:
    spec = specs_of(role).get(name) if (role := role_of(name)) else None
    # A URL can hold a password.
    return spec is not None and not is_secret(name, spec) and not name.endswith(("_url", "_endpoint"))


def _as_revert(word: str) -> str:
    ours = _OUR_TUNE.search(word)
    return (
        f"{word[: ours.start(ours.lastindex)]}revert{word[ours.end(ours.lastindex) :]}"
        if ours and ours.lastindex
        else word
    )


def _line(options: Sequence[Sequence[str]]) -> str:
    return command_line(["ansible-playbook", *(word for words in options for word in words)])
