"""Notices slips in what was typed: a misspelt name, and a value that Ansible has cut at its first space."""

from __future__ import annotations

from difflib import get_close_matches
from functools import cache
from typing import Iterable, Iterator

from ansible.parsing.splitter import parse_kv, split_args

from .specs import role_of, roles, specs_of
from .values import HostVariables

# A whole name is close after a slip or two. Further off, its prefix and its stem must each be close.
_CLOSE_NAME, _CLOSE_PART = 0.92, 0.82
# Words that say what sort of value a setting takes, and that people drop, move or swap for one another.
_SORTS = {
    *("seconds", "second", "secs", "sec", "s", "minutes", "time"),
    *("command", "cmd", "check", "script"),
    *("max", "maximum", "size", "limit"),
    *("dir", "directory", "folder", "path"),
    *("percent", "percentage", "pct"),
}


def meant_by(name: str) -> str | None:
    """The setting that the name is close to, if any."""
    typed = name.lower().replace("-", "_")
    if close := get_close_matches(typed, _declared(), 1, _CLOSE_NAME):
        return close[0]
    words = typed.split("_")
    for cut in range(1, len(words)):
        for role in get_close_matches("_".join(words[:cut]), roles(), 1, _CLOSE_PART):
            real_by_stem = {_core(real.removeprefix(role).split("_")): real for real in specs_of(role)}
            if close := get_close_matches(_core(words[cut:]), real_by_stem, 1, _CLOSE_PART):
                return real_by_stem[close[0]]
    return None


def _core(words: list[str]) -> str:
    """A stem without the words that say what sort of value it takes, unless it has no others."""
    return "".join(word for word in words if word not in _SORTS) or "".join(words)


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
