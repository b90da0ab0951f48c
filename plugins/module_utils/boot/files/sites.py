"""A site is a kernel command line inside a file. Our argument goes in and comes out with no other byte moved."""

from __future__ import annotations

import re
from typing import Callable, Mapping, NamedTuple, Sequence

from ...kernel import cmdline
from ...kernel.masking import masked
from ..refusal import Refusal
from .root import require_text

_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


class Word(NamedTuple):
    start: int
    end: int
    # What the kernel gets for it: with a variable in it, that may be several arguments or none.
    value: str


class Site(NamedTuple):
    # Tells this line from the others of its file, even after the file has been regenerated.
    key: str
    words: Sequence[Word]
    end: int
    rescue: bool = False

    @property
    def cmdline(self) -> str:
        return " ".join(word.value for word in self.words if word.value)


def expand(text: str, variables: Mapping[str, str]) -> str:
    return _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], ""), text)


def plain_site(key: str, text: str, start: int, end: int, variables: Mapping[str, str] | None = None) -> Site:
    """A stretch of text that has the kernel's own quoting."""
    spans = [(start + left, start + right) for left, right in cmdline.spans(text[start:end])]
    words = [Word(a, b, text[a:b] if variables is None else expand(text[a:b], variables)) for a, b in spans]
    return Site(key, words, end)


def looks_like_rescue(label: str, line: str) -> bool:
    modes = {"single", "recovery", "emergency", "systemd.unit=rescue.target", "systemd.unit=emergency.target"}
    named = re.search(r"(?i)\b0-rescue\b|\((recovery|rescue)( mode)?\)|-recovery-|\bfailsafe\b", label)
    return bool(named or modes.intersection(cmdline.arguments(line)))


def insert(text: str, site: Site, addition: str) -> str:
    """Makes the addition the last of the kernel's own arguments."""
    for word in site.words:
        if cmdline.END_OF_KERNEL_ARGUMENTS in cmdline.words(word.value):
            return f"{text[: word.start]}{addition} {text[word.start :]}"
    return f"{text[: site.end]} {addition}{text[site.end :]}"


def select(path: str, text: str, find: Callable[[str], list[Site]], name: str, extra: str = "") -> str:
    """Makes `name` the choice of every normal site, then reads the result back to be sure."""
    require_text(path, text)
    addition = f"{extra} {cmdline.argument_for(name)}".strip()
    before = find(text)
    wanting = [not site.rescue and bool(extra or not cmdline.selects(site.cmdline, name)) for site in before]
    for site, wanted in sorted(zip(before, wanting), key=lambda pair: -pair[0].end):
        text = insert(text, site, addition) if wanted else text
    for old, new, wanted in zip(before, find(text), wanting):
        if wanted:
            _verify(path, old, new, name, addition)
    return text


def take_back(text: str, found: list[Site], names: list[str], theirs: Callable[[Site], list[str]]) -> str:
    """Removes one argument of ours from each site that has more of them than its owner put there."""
    for site in sorted(found, key=lambda site: -site.end):
        spelt_out = own_words(text, site)
        counts = [word.value for word in spelt_out]
        ours = [
            word
            for word in spelt_out
            if word.value in map(cmdline.argument_for, names)
            and counts.count(word.value) > theirs(site).count(word.value)
        ]
        if ours:
            text = without(text, ours[-1])
    return text


def own_words(text: str, site: Site) -> list[Word]:
    """The kernel's clocksource arguments that stand in the file itself, not in a variable."""
    found = []
    for word in site.words:
        if text[word.start : word.end] == cmdline.END_OF_KERNEL_ARGUMENTS:
            break
        if text[word.start : word.end].startswith("clocksource="):
            found.append(word)
    return found


def without(text: str, word: Word) -> str:
    """Takes out the word and the one space that came with it."""
    if text[word.start - 1 : word.start] == " ":
        return text[: word.start - 1] + text[word.end :]
    return text[: word.start] + text[word.end + text.startswith(" ", word.end) :]


def _verify(path: str, old: Site, new: Site, name: str, addition: str) -> None:
    expected = sorted(cmdline.words(old.cmdline) + addition.split())
    if not cmdline.selects(new.cmdline, name) or sorted(cmdline.words(new.cmdline)) != expected:
        raise Refusal(
            f"{path}: an added argument would not take effect in '{masked(old.cmdline)}'. Close any open quote, or "
            "remove the clocksource argument that a variable brings in."
        )
    # GRUB puts the kernel's path in front, and the site's key holds that.
    if len(new.cmdline) + len(f"BOOT_IMAGE={new.key} ") > cmdline.MAX_LENGTH:
        raise Refusal(
            f"{path}: the command line would come too near the kernel's limit of {cmdline.MAX_LENGTH} characters. "
            "Shorten it."
        )
