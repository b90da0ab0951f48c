"""What a diff shows of a file: the lines that change, masked. No other line leaves the host."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from ...kernel.masking import masked
from ...kernel.sources import KNOWN_SOURCES
from ...system.program_output import MASK

_OUR_HEADING = "# Written by fleetclock;"
_OUR_FOLDERS = ("/etc/fleetclock/", "/libexec/fleetclock/", "/var/lib/fleetclock/")
_OUR_MARK = re.compile(r"(?: # added by fleetclock)?\s*\Z")
_WORD = re.compile(r"""[^\s="',]+""")
_SELECTOR = re.compile(r"(?<![\w.=-])clocksource=[\w.-]+", re.ASCII)

# The variables that hold kernel arguments, in the boot loaders' menus and settings.
_VARIABLE = r"(?:(?:GRUB_)?CMDLINE_LINUX[A-Z_]*|(?:default_)?kernel_?opts|tuned_params|vt_handoff|extra_cmdline)"
_ASSIGNMENT = re.compile(rf"""(\s*(?:set\s+|export\s+)?{_VARIABLE}=(["']?))(.*)(\2)""", re.DOTALL)
# The words that stand around the arguments: commands, the kernel's path, variables, and grubenv's own.
_SYNTAX = re.compile(
    rf"""
    (?i:linux(?:16|efi)?|options|append|kernel|initrd|module2?|menuentry|insmod|set) | --- | [{{}}\\] | \#{{3,}}
    | (?:\([\w$,]+\))?/(?:[\w@.+-]+/)*(?:vmlinu[xz]|initr|Image|linux|kernel)[\w.+~-]*
    | \$\{{?{_VARIABLE}\}}? | (?:next|prev)_entry=(?:fleetclock-trial)? | BEGIN | END | fleetclock | trial
    """,
    re.VERBOSE | re.ASCII,
)


def excerpts(path: str, before: str, after: str) -> tuple[str, str]:
    """Both sides of the change. A run of lines that stay is given as their number."""
    is_ours = (after or before).startswith(_OUR_HEADING) or any(folder in path for folder in _OUR_FOLDERS)
    old, new = _lines(before), _lines(after)
    if is_ours and not after:
        return _count(old, "of fleetclock's own"), ""
    shown_old, shown_new = [], []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = old[old_start:old_end], new[new_start:new_end]
        if kind == "equal":
            shown_old.append(_count(removed, "unchanged"))
            shown_new.append(_count(added, "unchanged"))
        elif is_ours:
            shown_old.append(_in_our_words("".join(removed), after))
            shown_new.extend(added)
        else:
            shown_old.extend(map(_masked_line, removed))
            shown_new.extend(map(_masked_line, added))
    return "".join(shown_old), "".join(shown_new)


def _lines(text: str) -> list[str]:
    """Unlike str.splitlines, it ends a line only where a boot loader does."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _count(lines: list[str], what: str) -> str:
    return f"[{len(lines)} {'line' if len(lines) == 1 else 'lines'} {what}]\n"


def _in_our_words(removed: str, ours: str) -> str:
    """Masks each word that we would not write now, since someone may have added to a file of ours."""
    known = {*_WORD.findall(ours), *KNOWN_SOURCES, "auto"}
    return _WORD.sub(lambda word: word[0] if word[0] in known else MASK, removed)


def _masked_line(line: str) -> str:
    mark = _OUR_MARK.search(line)
    text, ending = (line[: mark.start()], mark[0]) if mark else (line, "")
    if not re.search(r"\w", re.sub(_VARIABLE, "", _SELECTOR.sub("", text))):
        # Only variables and our argument, as in the line that we add to the settings.
        return line
    assignment = _ASSIGNMENT.fullmatch(text)
    opening, arguments, closing = assignment.group(1, 3, 4) if assignment else ("", text, "")
    shown = opening + masked(arguments, _SYNTAX) + closing
    # Quotes that the kernel would read otherwise than this file's reader must not hide our own argument.
    if len(_SELECTOR.findall(shown)) < len(_SELECTOR.findall(text)):
        shown += f" [with {' '.join(_SELECTOR.findall(text))}]"
    return shown + ending
