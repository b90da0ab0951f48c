"""Telling a misspelt setting from a variable of the user's own."""

from __future__ import annotations

from difflib import SequenceMatcher

from .specs import roles, specs_of

_CLOSE = 0.8
# Words that say what sort of value a setting takes, and that people drop, move or swap for one another.
_SORTS = (
    {"seconds", "second", "secs", "sec", "s", "minutes", "time"},
    {"command", "cmd", "check", "script"},
    {"max", "maximum", "size", "limit"},
    {"dir", "directory", "folder", "path"},
    {"attempts", "retries", "tries"},
    {"percent", "percentage", "pct"},
)


def meant_by(name: str) -> str | None:
    """The setting that the name is close to, if any. Prefix and stem are held apart: all names share a long prefix."""
    typed = name.lower().replace("-", "_")
    best = (0.0, "")
    for role in roles():
        for cut in {len(role), *(at for at, letter in enumerate(typed) if letter == "_")}:
            prefix_likeness = _likeness(typed[:cut], role)
            if prefix_likeness < _CLOSE:
                continue
            for real in specs_of(role):
                likeness = _stem_likeness(typed[cut:], real[len(role) :])
                if likeness >= _CLOSE:
                    best = max(best, (prefix_likeness * likeness, real))
    return best[1] or None


def _stem_likeness(typed: str, real: str) -> float:
    typed_words, real_words = (set(filter(None, stem.split("_"))) for stem in (typed, real))
    sort = set().union(*(words for words in _SORTS if words & real_words))
    reworded = typed_words - sort == real_words - sort and bool(real_words - sort or typed_words)
    return max(_likeness(typed, real), _CLOSE if reworded else 0)


def _likeness(typed: str, real: str) -> float:
    typed, real = typed.replace("_", ""), real.replace("_", "")
    ratio = SequenceMatcher(None, typed, real).ratio()
    # In a short word, one slip of the finger costs more of the ratio than it should.
    return max(ratio, _CLOSE) if len(real) > 3 and _one_slip(typed, real) else ratio


def _one_slip(typed: str, real: str) -> bool:
    """One wrong letter, or two that changed places."""
    wrong = [pair for pair in zip(typed, real) if pair[0] != pair[1]]
    return len(typed) == len(real) and (len(wrong) == 1 or (len(wrong) == 2 and wrong[0] == wrong[1][::-1]))
