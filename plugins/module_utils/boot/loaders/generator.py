"""The tools that make a loader's menu from settings, as far as an edit has to know of them. They are never run."""

from __future__ import annotations

import posixpath
import re

from ...kernel import cmdline
from ...records.audit import KERNEL_UPDATE
from ..files import template
from ..files.plan import Draft
from ..files.root import require_text
from ..files.shell_variables import UNKNOWN, Shell
from ..refusal import Refusal

# Ends each line of ours in a file of settings.
MARK = " # added by fleetclock"


def sourced(draft: Draft, paths: list[str]) -> Shell:
    shell = Shell(draft.read, is_dash=draft.root.resolve("/bin/sh").endswith("/dash"))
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

    def obstacle(self) -> str | None:
        """What in its settings would make it fail, as a sentence."""
        return None

    def is_due(self) -> bool:
        """Whether the next kernel update will run it, because /etc/kernel/cmdline is older than the settings."""
        return False

    def keep_due(self, due: bool) -> None:
        """Our edit must neither set off that run nor call off one that is due. This one writes."""


class VariableGenerator(Generator):
    variable: str

    def target(self) -> str:
        """The file that is read last."""
        raise NotImplementedError

    def future_cmdline(self) -> str:
        return sourced(self.draft, self.files()).value(self.variable)

    def select(self, name: str) -> None:
        if not self.files() or self._selects(name):
            return
        self.take_back()
        target, before = self.target(), self.future_cmdline()
        text = self.draft.read(target) or ""
        # With a space in front, it is safe from the scripts that rewrite each line that begins with the variable.
        line = f' {self.variable}="${self.variable} {cmdline.argument_for(name)}"{MARK}'
        self.draft.write(target, with_last_line(text, line))
        only_adds = cmdline.words(self.future_cmdline()) == [*cmdline.words(before), cmdline.argument_for(name)]
        if not (self._selects(name) and only_adds):
            raise Refusal(
                f"No line added to {target} would surely put {cmdline.argument_for(name)} in effect: "
                f"{', '.join(self.files())} may override it, return early or hold a `--`. Simplify those settings."
            )

    def marked_names(self) -> list[str]:
        return [line[1] for path in self.files() for line in self._our_line().finditer(self.draft.read(path) or "")]

    def take_back(self) -> None:
        for path in self.files():
            text = original = self.draft.read(path) or ""
            for line in reversed(list(self._our_line().finditer(original))):
                text = without_line(text, line)
            if text != original:
                self.draft.write(path, None if not text and "fleetclock" in posixpath.basename(path) else text)

    def _our_line(self) -> re.Pattern[str]:
        return re.compile(rf'(?m)^ ?{self.variable}="\${self.variable} clocksource=([\w.-]+)"{MARK}\r?$')

    def _selects(self, name: str) -> bool:
        line = self.future_cmdline()
        return cmdline.selects(line, name) and UNKNOWN not in line.rpartition(cmdline.argument_for(name))[2]


class CmdlineParts(VariableGenerator):
    """Garden Linux makes /etc/kernel/cmdline, and syslinux's menu, from these."""

    variable = "CMDLINE_LINUX"
    FOLDER = "/etc/kernel/cmdline.d"

    def files(self) -> list[str]:
        return [path for path in self.draft.files_in(self.FOLDER, ".cfg") if "-" in posixpath.basename(path)]

    def target(self) -> str:
        return f"{self.FOLDER}/zz-fleetclock.cfg"


def select_in_template(draft: Draft, name: str, default_cmdline: str) -> None:
    template.select(draft, name, default_cmdline)
    CmdlineParts(draft).select(name)


def template_origin(draft: Draft) -> template.Origin:
    parts = CmdlineParts(draft)
    if parts.files():
        return template.Origin(KERNEL_UPDATE, parts.FOLDER, parts.future_cmdline())
    return template.origin(draft)


def templates_without_generator(draft: Draft) -> list[str]:
    return [] if CmdlineParts(draft).files() else [template.PATH]
