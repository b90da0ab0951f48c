"""What may be quoted of the output of a program that handles secrets: plain words and small numbers, and no more."""

from __future__ import annotations

import errno
import os
import re

MASK = "***"

_QUOTED_LINES = 3
_QUOTED_CHARACTERS = 300
# A trace under `set -x`, or a shell's own complaint. Both quote the script, with its variables filled in.
_SHELL_SPEAKS = re.compile(r"^(?:\++ |\S+: (?:line )?\d+: |\S*sh: )", re.MULTILINE)
_KNOWN_CAUSES = (*map(os.strerror, sorted(errno.errorcode)), "Syntax error", "not found", "parameter not set")
# A word as prose spells it, a short name such as db1, or a small number with its unit.
_PART = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,8}|[a-z]{1,4}\d{1,2}|\d{1,5}[a-z]{0,2})"
_PLAIN = re.compile(rf"/?{_PART}(?:[-'./:_]{_PART}){{0,4}}|-", re.ASCII)
_PUNCTUATION = "\"'`()[]{}<>.,:;!?%"
# Anything shorter occurs in most texts by chance.
_SHORTEST_SECRET = 4


def gist(output: str, private: str = "") -> str:
    """The last lines of the output, masked. Where a shell has quoted its script, only a well-known cause is given."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    script = {line.strip() for line in private.splitlines()}
    if _SHELL_SPEAKS.search(output) or script.intersection(lines) or "PS4=" in private:
        return _known_cause(lines)
    return _plain_words(" ".join(lines[-_QUOTED_LINES:]), private)[:_QUOTED_CHARACTERS].rstrip()


def masked_failure(error: Exception, private: str = "") -> str:
    """The message of a program's failure, with only the gist of what the program said."""
    failure, _colon, output = str(error).partition(": ")
    said = gist(output, private).rstrip(".")
    return f"{failure}: {said}" if said else failure


def _plain_words(text: str, private: str) -> str:
    """Masks each word that is not plain, or that shares a part with the private text."""
    private = re.sub(r"""["'\\]""", "", private)
    shown: list[str] = []
    for word in text.split():
        if _is_plain(word.strip(_PUNCTUATION), private):
            shown.append(word)
        elif shown[-1:] != [MASK]:
            shown.append(MASK)
    return "" if shown == [MASK] else " ".join(shown)


def _is_plain(word: str, private: str) -> bool:
    if not _PLAIN.fullmatch(word):
        return False
    pieces = [word, *re.findall(r"[A-Za-z0-9]+", word)]
    return not any(len(piece) >= _SHORTEST_SECRET and piece in private for piece in pieces)


def _known_cause(lines: list[str]) -> str:
    for line in reversed(lines):
        causes = [cause for cause in _KNOWN_CAUSES if cause.lower() in line.lower()]
        if causes and not line.startswith("+"):
            return max(causes, key=len)
    return ""
