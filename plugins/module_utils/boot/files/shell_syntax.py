"""Splits a POSIX shell file into words and operators. Nothing is run."""

from __future__ import annotations

import re
from typing import NamedTuple, Sequence, Union

_OPERATOR = re.compile(r"&&|\|\||;;|<<-?|[0-9]?(?:>>|[<>]&?)|[;&|()\n]")
_SKIPPED = re.compile(r"(?:[ \t]|\\\n)*(?:#[^\n]*)?")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_MODIFIER = re.compile(r":?[-+=?]|%%?|##?")
_WORD_ENDS = " \t\n;&|()<>"
_MAX_NESTING = 40


class ShellSyntaxError(Exception):
    def __init__(self, text: str, position: int, cause: str) -> None:
        line = text.count("\n", 0, position) + 1
        super().__init__(f"line {line}: {cause}")


class Literal(NamedTuple):
    text: str
    quoted: bool


class Parameter(NamedTuple):
    """`name` is None for what only running it could tell, such as a command's output."""

    name: str | None
    modifier: str = ""
    operand: Sequence[Part] = ()
    quoted: bool = False


Part = Union[Literal, Parameter]


class ShellToken(NamedTuple):
    position: int
    source: str
    # None for an operator.
    parts: Sequence[Part] | None


def tokens(text: str) -> list[ShellToken]:
    return _Scanner(text).tokens()


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.nesting = 0

    def tokens(self, inside: int | None = None) -> list[ShellToken]:
        """To the end of the text, or of the `$(` that opened at `inside`."""
        found: list[ShellToken] = []
        documents: list[ShellToken] = []
        depth = 0
        while True:
            self.take(_SKIPPED)
            start = self.at
            if start == len(self.text):
                break
            operator = self.take(_OPERATOR)
            depth += (operator == "(") - (operator == ")")
            if inside is not None and depth < 0:
                return found
            parts = None if operator else self.parts(_WORD_ENDS)
            token = ShellToken(start, self.text[start : self.at], parts)
            if found and found[-1].source in ("<<", "<<-"):
                documents.append(token)
            found.append(token)
            while operator == "\n" and documents:
                self.skip_document(documents.pop(0))
        if inside is not None or documents:
            raise self.unclosed(documents[0].position if inside is None else inside, "$( or here-document")
        return found

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.at)
        self.at = match.end() if match else self.at
        return match[0] if match else ""

    def unclosed(self, position: int, what: str) -> ShellSyntaxError:
        return ShellSyntaxError(self.text, position, f"a {what} is never closed")

    def skip_document(self, delimiter: ShellToken) -> None:
        word = re.sub(r"""['"\\]""", "", delimiter.source)
        match = re.compile(rf"(?m)^\t*{re.escape(word)}$").search(self.text, self.at)
        if not match:
            raise self.unclosed(delimiter.position, "here-document")
        self.at = match.end()

    def parts(self, ends: str, quoted: bool = False) -> list[Part]:
        self.nesting += 1
        if self.nesting > _MAX_NESTING:
            raise ShellSyntaxError(self.text, self.at, "quotes and substitutions are nested too deeply")
        found: list[Part] = []
        while self.at < len(self.text) and self.text[self.at] not in ends:
            found.extend(self.part(quoted))
        self.nesting -= 1
        return found

    def closed_parts(self, closer: str, quoted: bool, what: str) -> list[Part]:
        start = self.at
        found = self.parts(closer, quoted)
        if self.at == len(self.text):
            raise self.unclosed(start, what)
        self.at += 1
        return found

    def part(self, quoted: bool) -> list[Part]:
        start = self.at
        char = self.text[start]
        self.at += 1
        if char == "\\":
            following = self.text[self.at : self.at + 1]
            if not following:
                raise ShellSyntaxError(self.text, start, "the file ends in a backslash")
            self.at += 1
            kept = "\\" if quoted and following not in '$`"\\' else ""
            return [] if following == "\n" else [Literal(kept + following, True)]
        if char == '"':
            return self.closed_parts('"', True, "double quote")
        if char == "`" or (char == "'" and not quoted):
            body = self.take(re.compile(r"(?s)(?:[^`\\]|\\.)*`" if char == "`" else r"[^']*'"))
            if not body:
                raise self.unclosed(start, "backquote" if char == "`" else "single quote")
            return [Parameter(None) if char == "`" else Literal(body[:-1], True)]
        if char == "$":
            return [self.parameter(quoted)]
        return [Literal(char + self.take(re.compile(r"[\w=.,:/+-]*")), quoted)]

    def parameter(self, quoted: bool) -> Part:
        start = self.at
        if self.take(re.compile(r"\(")):
            self.tokens(inside=start)
            return Parameter(None)
        if not self.take(re.compile(r"\{")):
            name = self.take(_NAME)
            return Parameter(name, quoted=quoted) if name else Literal("$", quoted)
        name, modifier = self.take(_NAME), self.take(_MODIFIER)
        is_pattern = modifier[:1] in ("%", "#")
        operand = self.closed_parts("}", quoted and not is_pattern, "${")
        return Parameter(name, modifier, operand, quoted) if name and (modifier or not operand) else Parameter(None)
