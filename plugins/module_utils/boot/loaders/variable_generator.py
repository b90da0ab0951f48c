"""Generators that source shell settings and take the command line from one variable, which we extend by a last line."""

from __future__ import annotations

import posixpath
import re

from ...kernel import cmdline
from ..files.shell_variables import UNKNOWN
from ..refusal import Refusal
from .generator import MARK, Generator, sourced, with_last_line, without_line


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
