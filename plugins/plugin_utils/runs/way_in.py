"""The quoting of rollout/next_command.py."""

from __future__ import annotations

import shlex

HIDDEN = "AS_BEFORE"


def command_line(words: list[str]) -> str:
    line = shlex.join(words)
    return f"{line}  # {HIDDEN} stands for values that may be secret" if HIDDEN in line else line
