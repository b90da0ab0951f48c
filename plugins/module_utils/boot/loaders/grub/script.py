"""Reads GRUB's own script language, as far as menus, variables and kernel lines go."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Iterator, Mapping, NamedTuple

from ....errors import FleetclockError
from ...files.sites import Site, Word, expand, looks_like_rescue

_PIECE = r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|\$\{[^}\s]*\}|[^\s;{}'"\\]"""
_TOKEN = re.compile(
    rf"(?P<blank>[ \t\r\f\v\ufeff]+|\\\r?\n)|(?P<comment>#[^\n]*)|(?P<end>[\n;{{}}])"
    rf"|(?P<word>(?:(?!\\\r?\n)(?:{_PIECE}))+)",
    re.DOTALL | re.ASCII,
)
_QUOTED_PIECE = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"|([^'"\\]+)""", re.DOTALL)
_SECTION = re.compile(r"### (BEGIN|END) (\S+) ###")
_LINUX = re.compile(r"linux(16|efi)?|\$\{?linux\w*\}?|linux\$\{?\w+\}?")
_HYPERVISORS = ("multiboot", "multiboot2", "xen_hypervisor")
_MODULES = ("module", "module2", "xen_module")
_OPTIONS_WITH_VALUE = ("--class", "--users", "--hotkey", "--id", "$menuentry_id_option", "${menuentry_id_option}")
_BLOCK_DEPTH = {"if": 1, "for": 1, "while": 1, "until": 1, "fi": -1, "done": -1}


class GrubToken(NamedTuple):
    start: int
    end: int
    source: str


class GrubCommand(NamedTuple):
    words: list[GrubToken]
    conditional: bool

    @property
    def name(self) -> str:
        return self.words[0].source

    def assignment(self) -> tuple[str, GrubToken] | None:
        """The variable that this sets, and its value as written."""
        word = self.words[-1]
        name, equals, value = word.source.partition("=")
        if not equals or not name.isidentifier() or [word.source for word in self.words[:-1]] not in ([], ["set"]):
            return None
        return name, GrubToken(word.end - len(value), word.end, value)


@dataclass
class Block:
    """The whole file, a submenu, an entry or a function."""

    header: list[GrubToken] = field(default_factory=list)
    # The generator's script that wrote it, such as 10_linux.
    section: str = ""
    body_start: int = 0
    body_end: int = 0
    commands: list[GrubCommand] = field(default_factory=list)
    children: list[Block] = field(default_factory=list)

    @property
    def kind(self) -> str:
        return self.header[0].source if self.header else ""

    @property
    def title(self) -> str:
        pairs = zip(self.header, self.header[1:])
        plain = (b for a, b in pairs if a.source not in _OPTIONS_WITH_VALUE and b.source not in _OPTIONS_WITH_VALUE)
        return next((unquote(word.source, {}) for word in plain if not word.source.startswith("--")), "")

    @property
    def identifier(self) -> str:
        for option, word in zip(self.header, [*self.header[1:], GrubToken(0, 0, "")]):
            if option.source.startswith("--id="):
                return unquote(option.source[len("--id=") :], {})
            if option.source in _OPTIONS_WITH_VALUE[3:]:
                return unquote(word.source, {})
        return ""

    def walk(self) -> Iterator[Block]:
        yield self
        for child in self.children:
            yield from child.walk()


class KernelLine(NamedTuple):
    kernel: str
    site: Site


def unquote(source: str, variables: Mapping[str, str]) -> str:
    def piece(match: re.Match[str]) -> str:
        if match[3] is not None:
            parts = re.split(r'\\([$"\\])', match[3].replace("\\\n", ""))
            return "".join(part if index % 2 else expand(part, variables) for index, part in enumerate(parts))
        return expand(match[4], variables) if match[4] else match[1] or match[2]

    return _QUOTED_PIECE.sub(piece, source)


@lru_cache(maxsize=8)
def parse(path: str, text: str) -> Block:
    open_blocks = [Block(body_end=len(text))]
    words: list[GrubToken] = []
    section = ""
    depth = 0
    for kind, token in _tokens(path, text):
        if kind == "comment":
            marker = _SECTION.match(token.source)
            section = section if not marker else marker[2].rpartition("/")[2] if marker[1] == "BEGIN" else ""
        elif kind == "word":
            if words or token.source not in ("then", "else", "do"):
                words.append(token)
        elif token.source == "{":
            # A function's brace may stand on the line after its name.
            header = words or next((command.words for command in open_blocks[-1].commands[-1:]), [])
            block = Block(header, section, body_start=token.end)
            open_blocks[-1].children.append(block)
            open_blocks.append(block)
            words = []
        else:
            if words:
                open_blocks[-1].commands.append(GrubCommand(words, depth > 0))
                depth += _BLOCK_DEPTH.get(words[0].source, 0)
            words = []
            if token.source == "}":
                if len(open_blocks) == 1:
                    raise _broken(path, text, token.start, "a '}' closes nothing")
                open_blocks.pop().body_end = token.start
    if len(open_blocks) > 1 or depth:
        raise _broken(path, text, open_blocks[-1].body_start or len(text), "a '{', 'if' or loop is not balanced")
    return open_blocks[0]


def kernel_lines(text: str, block: Block, inherited: Mapping[str, str]) -> list[KernelLine]:
    """The block's own lines that load Linux. Under Xen that is the first module; the hypervisor's line is not one."""
    variables = dict(inherited)
    found: list[KernelLine] = []
    after_hypervisor = False
    for command in block.commands:
        assignment = command.assignment()
        if assignment:
            variables[assignment[0]] = unquote(assignment[1].source, variables)
        operands = command.words[1:]
        while operands and operands[0].source.startswith("--"):
            operands = operands[1:]
        if command.name in _HYPERVISORS:
            after_hypervisor = True
        elif operands and (_LINUX.fullmatch(command.name) or (after_hypervisor and command.name in _MODULES)):
            after_hypervisor = False
            kernel = operands[0].source
            words = [Word(word.start, word.end, _as_argument(word.source, variables)) for word in operands[1:]]
            site = Site(f"{kernel} {block.title} {len(found)}", words, _line_end(text, operands[-1].end))
            rescue = looks_like_rescue(f"{block.title} {block.identifier} {kernel}", site.cmdline)
            found.append(KernelLine(kernel, site._replace(rescue=rescue)))
    return found


def as_kernel_gets(arguments: str) -> str | None:
    """What is left of text that is pasted into a `linux` line, where ';', '#' and a newline end it. None if broken."""
    text = f"linux kernel {arguments}"
    try:
        return kernel_lines(text, parse("", text), {})[0].site.cmdline
    except (FleetclockError, IndexError):
        return None


def _as_argument(source: str, variables: Mapping[str, str]) -> str:
    value = unquote(source, variables)
    # GRUB puts quotes back around a word with a space in it, but splits what a bare variable holds.
    return f'"{value}"' if " " in value and re.search(r"""['"\\]""", source) else value


def _line_end(text: str, position: int) -> int:
    """Past trailing spaces, which is where the generator would put a further argument."""
    trailing = re.compile(r" *(?=\r?\n)").match(text, position)
    return trailing.end() if trailing else position


def _tokens(path: str, text: str) -> Iterator[tuple[str, GrubToken]]:
    position = 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match:
            raise _broken(path, text, position, "a quote is never closed")
        if match.lastgroup != "blank":
            yield str(match.lastgroup), GrubToken(position, match.end(), match[0])
        position = match.end()
    yield "end", GrubToken(position, position, "\n")


def _broken(path: str, text: str, position: int, cause: str) -> FleetclockError:
    line = text.count("\n", 0, position) + 1
    return FleetclockError(
        f"{path} cannot be parsed, line {line}: {cause}. Repair or regenerate it (check with grub-script-check)."
    )
