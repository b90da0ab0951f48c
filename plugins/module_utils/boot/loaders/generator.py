"""The tool that makes a loader's menu from settings, as far as an edit has to know of it. It is never run."""

from __future__ import annotations

import re

from ..files.plan import Draft
from ..files.root import require_text
from ..files.shell_variables import Shell

# Ends each line of ours in a file of settings.
MARK = " # added by fleetclock"


def sourced(draft: Draft, paths: list[str]) -> Shell:
    shell = Shell(draft.read)
    for path in paths:
        require_text(path, draft.read(path))
        shell.source(path)
    return shell


def with_last_line(text: str, line: str) -> str:
    """A missing final newline stays missing, so that without_line() gives back the same bytes."""
    return f"{text}{line}\n" if text.endswith("\n") or not text else f"{text}\n{line}"


def without_line(text: str, line: re.Match[str]) -> str:
    if line.end() == len(text):
        return text[: max(line.start() - 1, 0)]
    return text[: line.start()] + text[line.end() + 1 :]


class Generator:
    """This one stands for a loader that has none. Settings can outlive their loader, so it may be gone."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def files(self) -> list[str]:
        """Its settings."""
        return []

    def marked_names(self) -> list[str]:
        """The sources that our own lines in them name, for when the journal is gone."""
        return []

    def take_back(self) -> None:
        """Drafts those lines away."""

    def tidy(self) -> None:
        """Drafts what keeps those lines safe from other tools, and changes no command line."""

    def is_due(self) -> bool:
        """Whether the next kernel update will run it, because /etc/kernel/cmdline is older than the settings."""
        return False

    def keep_due(self, due: bool) -> None:
        """Our edit must neither set off that run nor call off one that is due. This one writes."""
