"""Works out the variables that shell settings leave behind, without running them.

What cannot be known (a command's output, an assignment under a condition) shows as UNKNOWN inside the value.
"""

from __future__ import annotations

import re
from itertools import takewhile
from typing import Callable, Sequence

from ...errors import FleetclockError
from .shell_syntax import Literal, Parameter, Part, ShellSyntaxError, ShellToken, tokens

UNKNOWN = "\0"

_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(\+?)=")
_CLOSERS = {"if": "fi", "for": "done", "while": "done", "until": "done", "case": "esac", "{": "}", "(": ")"}
_LEADING_WORDS = ("then", "else", "elif", "do", "!")
_CONNECTORS = ("&&", "||", "|")
_TESTED = re.compile(r"[^\n;#]*(?:&&|\|\|)")
_BASH_ONLY = ("source", "declare", "typeset", "[[")
_MAX_INCLUDES = 200
_MAX_VALUE = 64 * 1024


class Shell:
    def __init__(self, read: Callable[[str], str | None], *, is_dash: bool = False) -> None:
        self.variables: dict[str, str] = {}
        # Variable name -> the file that froze it.
        self.readonly: dict[str, str] = {}
        # Files that may stop before their last line.
        self.returning: set[str] = set()
        # Why `sh -e` would, or might, stop in these files. The text of a line is never quoted.
        self.failures: list[str] = []
        self._read, self._is_dash = read, is_dash
        self._includes = 0
        # Once code that we cannot see has run, it may have set anything.
        self._unset_value = ""

    def value(self, name: str) -> str:
        return self.variables.get(name, self._unset_value)

    def source(self, path: str, certain: bool = True) -> None:
        text = self._read(path) or ""
        try:
            commands = _commands(text)
            for words, conditional in commands:
                runs = certain and not conditional and path not in self.returning
                failure = self._why_it_fails(words) if runs and not _is_tested(text, words) else None
                if failure:
                    self._note_failure(path, text, words[0], failure)
                self._run(path, words, runs)
            # `sh -e` lets a false test pass before `&&`, but not as the status of a whole file.
            if certain and "&&" in text and commands and _ends_in_and_list(text, commands[-1][0]):
                self._note_failure(path, text, commands[-1][0][0], "ends the file with &&, so a false test fails it")
        except ShellSyntaxError as error:
            cause = " It has Windows line ends, which sh does not accept." if "\r\n" in text else ""
            raise FleetclockError(
                f"{path} cannot be parsed, {error}.{cause} Repair it (check with `sh -n {path}`), and run again."
            ) from error

    def _note_failure(self, path: str, text: str, word: ShellToken, cause: str) -> None:
        line = text.count("\n", 0, word.position) + 1
        self.failures.append(f"line {line} of {path} {cause}")

    def _why_it_fails(self, words: list[ShellToken]) -> str | None:
        """Tells the slips that `sh -n` accepts. Whether any other command exists or succeeds is not known."""
        assignments = list(takewhile(lambda word: _ASSIGNMENT.match(word.source), words))
        command = words[len(assignments) :]
        program = command[0].source if command else ""
        appends = any(re.match(r"\w+\+=", word.source) for word in assignments)
        if self._is_dash and (appends or program in _BASH_ONLY):
            return "needs bash, and /bin/sh is dash"
        if program and any(word.source.startswith("GRUB_") for word in assignments):
            return "has a space outside quotes, so the rest of the value is run as a command"
        if program.startswith("GRUB_") or program == "false":
            return "is run as a command that fails"
        if program in (".", "source") and command[1:]:
            included = self._expand(command[1].parts or ())
            if included.startswith("/") and UNKNOWN not in included and self._read(included) is None:
                return "reads a file that is missing"
        return None

    def _run(self, path: str, words: list[ShellToken], certain: bool) -> None:
        program = next((word for word in words if not _ASSIGNMENT.match(word.source)), None)
        if program is None:
            for word in words:
                self._assign(word, certain)
            return
        operands = words[words.index(program) + 1 :]
        if program.source in ("export", "readonly", "declare", "typeset"):
            self._declare(path, program.source, operands, certain)
        elif program.source == "unset":
            for word in operands:
                self._set(word.source, None, certain)
        elif program.source in (".", "source") and operands:
            self._include(self._expand(operands[0].parts or ()), certain)
        elif program.source == "return":
            self.returning.add(path)
        elif program.source == "exit" and certain:
            raise FleetclockError(f"{path} calls exit, so no menu can be generated from it. Remove that line.")
        elif operands and operands[0].source == "in":
            # The head of a `for` loop.
            self._set(program.source, " ".join(self._expand(word.parts or ()) for word in operands[1:]), certain=False)
        elif program.source in ("eval", "read"):
            self._forget()

    def _declare(self, path: str, program: str, operands: list[ShellToken], certain: bool) -> None:
        for word in operands:
            if _ASSIGNMENT.match(word.source):
                self._assign(word, certain)
            elif "=" in word.source:
                name, _equals, value = self._expand(word.parts or ()).partition("=")
                self._set(name, value, certain)
            if program == "readonly" or operands[0].source == "-r":
                self.readonly[word.source.partition("=")[0]] = path

    def _include(self, path: str, certain: bool) -> None:
        self._includes += 1
        if UNKNOWN in path or not path.startswith("/") or self._includes > _MAX_INCLUDES or not self._read(path):
            self._forget()
        else:
            self.source(path, certain)

    def _forget(self) -> None:
        self._unset_value = UNKNOWN
        self.variables = {name: value + UNKNOWN for name, value in self.variables.items()}

    def _assign(self, word: ShellToken, certain: bool) -> None:
        target, _equals, value = self._expand(word.parts or ()).partition("=")
        name = target.rstrip("+")
        self._set(name, (self.value(name) if target != name else "") + value, certain)

    def _set(self, name: str, value: str | None, certain: bool) -> None:
        if not certain:
            # Either value may hold, so both stay in view.
            value = f"{self.value(name)} {value or ''} {UNKNOWN}"
        if value is None:
            self.variables.pop(name, None)
        else:
            self.variables[name] = value if len(value) <= _MAX_VALUE else UNKNOWN

    def _expand(self, parts: Sequence[Part]) -> str:
        return "".join(part.text if isinstance(part, Literal) else self._parameter(part) for part in parts)

    def _parameter(self, part: Parameter) -> str:
        if part.name is None or not part.name.isidentifier():
            return UNKNOWN
        value = self.value(part.name)
        operand = self._expand(part.operand)
        if not part.modifier:
            return value
        if part.modifier[0] in "%#":
            return value + UNKNOWN if UNKNOWN in value + operand else self._trimmed(value, part)
        is_set = bool(value) if part.modifier[0] == ":" else bool(value) or part.name in self.variables
        if part.modifier[-1] == "+":
            return operand + UNKNOWN * (UNKNOWN in value and UNKNOWN not in operand) if is_set else ""
        return operand if not is_set else f"{operand} {value}" if UNKNOWN in value else value

    def _trimmed(self, value: str, part: Parameter) -> str:
        pieces = [(self._expand([piece]), piece.quoted) for piece in part.operand]
        wild = "".join(text for text, quoted in pieces if not quoted)
        if "[" in wild or wild.count("*") > 1 or len(value) > 4096:
            return value + UNKNOWN
        source = "".join(
            re.escape(text) if quoted else re.escape(text).replace(r"\*", ".*").replace(r"\?", ".")
            for text, quoted in pieces
        )
        pattern = re.compile(source, re.DOTALL)
        cuts = range(len(value) + 1)
        if part.modifier[0] == "#":
            rests = [value[cut:] for cut in cuts if pattern.fullmatch(value, 0, cut)]
        else:
            rests = [value[:cut] for cut in cuts if pattern.fullmatch(value, cut)]
        return (min if len(part.modifier) == 2 else max)(rests, key=len, default=value)


def _commands(text: str) -> list[tuple[list[ShellToken], bool]]:
    """Each simple command, and whether it might not run in this shell."""
    commands: list[tuple[list[ShellToken], bool]] = []
    blocks: list[ShellToken] = []
    words: list[ShellToken] = []
    connector: ShellToken | None = None
    redirected = False
    for token in [*tokens(text), ShellToken(len(text), "\n", None)]:
        if redirected or (token.parts is None and re.search("[<>]", token.source)):
            if redirected and token.parts is None:
                raise ShellSyntaxError(text, token.position, "a redirection has no target")
            redirected = not redirected
        elif token.parts is None:
            if words:
                commands.append((words, bool(blocks or connector) or token.source in ("|", "&")))
            if token.source == "(" and words and _ASSIGNMENT.match(words[-1].source):
                raise ShellSyntaxError(text, token.position, "a bracket stands outside quotes")
            connector = token if token.source in _CONNECTORS else None if words else connector
            words = []
            _track_block(text, token, blocks)
        elif words or not (_track_block(text, token, blocks) or token.source in _LEADING_WORDS):
            words.append(token)
    for unfinished in filter(None, [*blocks, connector]):
        raise ShellSyntaxError(text, unfinished.position, f"'{unfinished.source}' is never finished")
    return commands


def _is_tested(text: str, command: list[ShellToken]) -> bool:
    """Whether `&&` or `||` follows the command, so that `sh -e` lets it fail."""
    return bool(_TESTED.match(text, command[-1].position + len(command[-1].source)))


def _ends_in_and_list(text: str, last_command: list[ShellToken]) -> bool:
    """Whether the file's last command follows `&&`, and no block closes after it."""
    found = [token for token in tokens(text) if token.source not in ("\n", ";")]
    return [token.source for token in found[-len(last_command) - 1 :]] == [
        "&&",
        *(word.source for word in last_command),
    ]


def _track_block(text: str, token: ShellToken, blocks: list[ShellToken]) -> bool:
    """Says whether the token opens or closes a block."""
    if token.source in _CLOSERS:
        blocks.append(token)
        return True
    innermost = blocks[-1].source if blocks else None
    if token.source in _CLOSERS.values():
        if innermost and _CLOSERS[innermost] == token.source:
            blocks.pop()
        elif (innermost, token.source) != ("case", ")"):
            raise ShellSyntaxError(text, token.position, f"'{token.source}' closes nothing")
        return True
    if innermost is None and token.source in ("then", "else", "elif", "do", ";;"):
        raise ShellSyntaxError(text, token.position, f"'{token.source}' is out of place")
    return False
