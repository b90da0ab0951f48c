"""Noticing a value that Ansible has cut at its first space, for lack of quotes. No message repeats a word of it."""

from __future__ import annotations

from functools import cache
from typing import Iterable, Iterator

from ansible.parsing.splitter import parse_kv, split_args

from .host_variables import HostVariables
from .specs import role_of, roles, specs_of


def cut_extra_vars(options: Iterable[str]) -> Iterator[str]:
    """A refusal for each -e that has left-over words."""
    for number, text in enumerate(options, start=1):
        if text.startswith(("@", "{", "[")):
            continue
        name = _cut_variable(text)
        if name is not None:
            yield (
                f"-e number {number} has left-over words: Ansible ends a value at its first space, and your shell has "
                f"taken one pair of quotes away. Use two pairs: -e '{name}=\"several words\"'."
            )


def _cut_variable(text: str) -> str | None:
    """The variable that lost words, or NAME if it is not ours and so could be part of a secret. None if none did."""
    latest, is_open_command = "NAME", False
    for word in filter(str.strip, split_args(text)):
        [name] = parse_kv(word)
        if name == "_raw_params" or _is_argument(name):
            return latest
        # In `drain node=db1`, the second word looks like a variable of its own.
        if is_open_command and not role_of(name) and not name.startswith("ansible_"):
            return latest
        latest = name if name in _declared() else "NAME"
        value = word.partition("=")[2].strip()
        is_open_command = _is_command(latest) and value[:1] not in ("", "'", '"')
    return None


def cut_commands(variables: HostVariables) -> list[str]:
    """The commands of one word on a host that has a variable such as --node, as an INI line without quotes gives."""
    one_word = []
    for name in filter(_is_command, _declared()):
        value = variables.raw.get(name)
        if isinstance(value, str) and len(value.split()) == 1:
            one_word.append(name)
    if one_word and any(_is_argument(str(name)) for name in variables.raw):
        return one_word
    return []


def _is_argument(name: str) -> bool:
    """Whether what stands before a = is an option or a URL, and no variable's name."""
    return name.startswith("-") or "/" in name or "?" in name


def _is_command(name: str) -> bool:
    return name.endswith("_command")


@cache
def _declared() -> tuple[str, ...]:
    return tuple(name for role in roles() for name in specs_of(role))
