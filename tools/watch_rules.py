"""The watch's rule for a fallback, as C, from the tables that audit uses."""

from __future__ import annotations

import json
from typing import Iterable

from plugins.module_utils.advice.situation import CAUSES, DISABLE_TSC, FAULTS, PROMISE_TSC
from plugins.module_utils.boot import unit
from plugins.module_utils.boot.files import journal
from plugins.module_utils.kernel import log, sources


def render() -> str:
    posix_pattern = "^" + log.TSC_VERDICT.pattern.replace("(?:", "(").replace(r"\d", "[0-9]")
    constants = {
        "BOOT_STAND_IN": sources.BOOT_STAND_IN,
        "BOOT_RECORD": journal.PATH,
        "PICKED_AT_BOOT": unit.AUTO,
        "MAX_VERDICTS": log.MAX_VERDICTS,
        "VERDICT_PATTERN": posix_pattern,
    }
    lines = [
        "// Written by `make generated` from kernel/sources.py, kernel/log.py and advice/situation.py.",
        "// clang-format off",
        "#pragma once",
        "",
        *(f"#define {name} {json.dumps(value)}" for name, value in constants.items()),
        _words("SLOW_SOURCES", sources.SLOW),
        _words("DISABLE_TSC", DISABLE_TSC),
        _words("FAULTS", FAULTS),
        _words("PROMISE_TSC", PROMISE_TSC),
        "",
        "static const struct { const char *words, *cause; } CAUSES[] __attribute__((unused)) = {",
        *(f"    {{{json.dumps(words)}, {json.dumps(cause)}}}," for words, cause in CAUSES),
        "};",
    ]
    return "\n".join(lines) + "\n"


def _words(name: str, words: Iterable[str]) -> str:
    return f"#define {name} ((const char *const[]){{{', '.join(map(json.dumps, words))}, 0}})"
