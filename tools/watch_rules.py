"""The watch's tables and wording, as C, from those that audit uses.

Each sentence is taken from what audit says of an example host, so the two cannot differ in their words.
"""

from __future__ import annotations

import json
import re
from typing import Iterable, Sequence, cast

from dashboards import watch_alerts
from plugins.module_utils.advice.advise import MAX_FREQUENCY_PPM
from plugins.module_utils.advice.platforms import INVARIANT, PLATFORMS
from plugins.module_utils.advice.situation import CAUSES, DISABLE_TSC, FAULTS, PROMISE_TSC, situation_of
from plugins.module_utils.boot import unit
from plugins.module_utils.boot.files import journal
from plugins.module_utils.facts.host import INITIAL_PID_NAMESPACE
from plugins.module_utils.kernel import log, sources
from plugins.module_utils.records.host_file import HostFile
from plugins.plugin_utils.findings.judging import judge_host
from plugins.plugin_utils.findings.rules.arguments import ARGUMENTS

# The names in an example that become printf's blanks. No sentence has them among its own words.
_BLANKS = re.compile(r"arch_\w+_counter|refined-jiffies|odd-source|/odd/file|7,777 ppm")
_ARM = "arch_sys_counter arch_mmio_counter"
_SLOW = "refined-jiffies"


def render() -> str:
    constants = {
        "BOOT_STAND_IN": sources.BOOT_STAND_IN,
        "BOOT_RECORD": journal.PATH,
        "BOOT_UNIT": unit.PATH,
        "PICKED_AT_BOOT": unit.AUTO,
        "INITIAL_PID_NAMESPACE": INITIAL_PID_NAMESPACE,
        "MAX_VERDICTS": log.MAX_VERDICTS,
        "VERDICT_PATTERN": "^" + log.TSC_VERDICT.pattern.replace("(?:", "(").replace(r"\d", "[0-9]"),
        "MAX_FREQUENCY_PPM": MAX_FREQUENCY_PPM,
        "WARNING_PPM": watch_alerts.WARNING_PPM,
        "WARNING_OFFSET_NS": watch_alerts.WARNING_OFFSET_NS,
        "WARNING_NEAR_MISSES": watch_alerts.WARNING_NEAR_MISSES,
        **_advice(),
        **_findings(),
    }
    lists = {
        "SLOW_SOURCES": sources.SLOW,
        "TICKING_SOURCES": sources.TICKING,
        "DISABLE_TSC": DISABLE_TSC,
        "FAULTS": FAULTS,
        "PROMISE_TSC": PROMISE_TSC,
        "INVARIANT": INVARIANT,
        "RETRIED": log.WATCHDOG_RETRIED,
        "SKIPPED": log.WATCHDOG_SKIPPED,
    }
    platforms = [(row.rule, " ".join(row.needs), " ".join(row.sources), row.reason, row.insists) for row in PLATFORMS]
    lines = [
        "// Written by `make generated`, from audit's tables and from what it says of example hosts.",
        "// clang-format off",
        "#pragma once",
        "",
        *(f"#define {name} {json.dumps(value)}" for name, value in constants.items()),
        *(f"#define {name} ((const char *const[]){{{_row(words)}, 0}})" for name, words in lists.items()),
        *_table("CAUSES", "const char *words, *cause;", CAUSES),
        *_table("LOSSES", "const char *cause, *reason;", _losses()),
        *_table("ARGUMENTS", "const char *word, *message;", _arguments()),
        *_table("PLATFORMS", "const char *rule, *needs, *sources, *reason; _Bool insists;", platforms),
    ]
    return "\n".join(lines) + "\n"


def _advice() -> dict[str, str]:
    chosen = {"setters": [{"path": "/odd/file", "line": 1, "clocksource": "arch_mmio_counter"}]}
    by_unit = {"next_boot": {"unit_clocksource": "tsc"}}
    off_best = _example(_ARM, "arch_mmio_counter", audit=chosen)
    on_nitro = _example("tsc kvm-clock", "kvm-clock", "clocksource=kvm-clock", machine="nitro")
    cheap, unproved = (_example("kvm-clock tsc", machine="nitro", path=path) for path in ("vdso", None))
    return {
        "BY_COMMAND_LINE": str(situation_of(on_nitro).chosen_by),
        "BY_UNIT": str(situation_of(_example("tsc", audit=by_unit)).chosen_by),
        "SAY_BOOTING": _reasons(_example(sources.BOOT_STAND_IN)),
        "SAY_UNSEEN": _reasons(_example("")),
        "SAY_CONTAINER": _reasons(_example("tsc", platform="container"), -1),
        "SAY_DEMOTED_IN_USE": _reasons(_example("odd-source", "tsc")),
        "SAY_NO_WAY_OUT": _reasons(_example("", "tsc")),
        "SAY_WRONG_RATE": _reasons(_example("tsc", ppm=7777)),
        "SAY_VMWARE_STALL": _reasons(_example("hpet", logged="watchdog", machine="vmware"), -1),
        "SAY_COUNTER_FAULTY": _reasons(_example("tsc", counter="faulty"), 0),
        "SAY_VDSO_ARGUMENT": _reasons(_example("tsc", line="vdso=0", path="syscall")),
        "SAY_VDSO_MISSING": _reasons(_example("tsc", path="syscall", audit={"coarse_path": "syscall"})),
        "SAY_NO_RULE": _reasons(_example("odd-source tsc")),
        "SAY_CHOSEN": _reasons(off_best, 0),
        "SAY_CHOICE_IS_SAFE": _reasons(on_nitro, 1),
        "SAY_CHOICE_IN_DOUBT": _reasons(off_best, 1),
        "SAY_FLAGS_UNKNOWN": _reasons(_example("kvm-clock tsc", "tsc", flags=[])),
        "SAY_ARM_ERRATUM": _reasons(_example(_ARM, path="syscall", flags=[])),
        "SAY_COSTLY_XEN": _reasons(_example("xen tsc", path="syscall"), -1),
        "SAY_COSTLY_KVM": _reasons(_example("kvm-clock tsc", path="syscall"), -1),
        "SAY_COSTLY": _reasons(_example("tsc", path="syscall"), -1),
        "SAY_TICKS": _reasons(_example("tsc", _SLOW), -1),
        "SAY_SYSTEM_CALL": _reasons(_example(_ARM, "arch_mmio_counter"), -1),
        "SAY_SMALL_GAIN": _reasons(cheap, -1).replace("kvm-clock", "%s"),
        "SAY_SMALL_GAIN_IF": _reasons(unproved, -1).replace("kvm-clock", "%s"),
    }


def _findings() -> dict[str, str]:
    forced = _example("xen tsc", "tsc", "clocksource=tsc")
    return {
        "FOUND_DEMOTED_IN_USE": _message(_example("hpet", "tsc"), "tsc-unstable"),
        "FOUND_DEMOTED": _message(_example(_SLOW, logged="watchdog"), "tsc-unstable"),
        "FOUND_NO_TSC": _message(_example(_SLOW), "tsc-unstable"),
        "FOUND_COUNTER_FAULTY": _message(_example(_ARM, counter="faulty"), "counter-faulty"),
        "FOUND_SYSTEM_CALL": _message(_example(_ARM, path="syscall"), "syscall-fallback"),
        "FOUND_SLOW_SOURCE": _message(_example(_ARM, "arch_mmio_counter"), "slow-clocksource"),
        "FOUND_NOT_INVARIANT": _message(_example("kvm-clock tsc", "tsc", flags=["tsc"]), "tsc-not-invariant"),
        "FOUND_FAST": _message(_example(_ARM, ppm=7777), "clock-rate"),
        "FOUND_SLOW": _message(_example(_ARM, ppm=-7777), "clock-rate"),
        "FOUND_IN_DOUBT": _message(forced, "source-needs-action").replace("tsc", "%s"),
        "FOUND_OFF_BEST": re.sub("tsc|xen", "%s", _message(_example("xen tsc", "tsc"), "source-needs-action")),
        "FOUND_UNSEEN": _message(_example(""), "source-needs-action"),
        "FIX_ARGUMENT": _message(_example("tsc", line="vdso=0"), "kernel-argument", "fix"),
    }


def _losses() -> list[tuple[str, str]]:
    examples = {cause: _example("hpet", logged=words) for words, cause in CAUSES}
    examples["unknown"] = _example("hpet")
    return [(cause, _reasons(host)) for cause, host in examples.items() if host["advice"]["rule"] == "tsc-lost"]


def _arguments() -> list[tuple[str, str]]:
    words = [name for row in ARGUMENTS for name in row.names if not name.endswith("=")]
    return [(word, _message(_example("tsc", line=word), "kernel-argument")) for word in words]


def _example(
    offered: str,
    current: str | None = None,
    line: str = "",
    *,
    flags: Sequence[str] = ("tsc", *INVARIANT),
    path: str | None = "vdso",
    logged: str = "",
    ppm: float = 0,
    counter: str = "sound",
    audit: object = None,
    **host: str,
) -> HostFile:
    """A host as audit judges it. It runs on the first source offered, unless `current` names another."""
    clocksource = {"current": current or offered.partition(" ")[0], "available": offered.split()}
    seen = {"path": path, "kernel_log": [logged], "time": {"daemon": None, "synchronised": None, "frequency_ppm": ppm}}
    sections = {
        "host": {"clocksource": clocksource, "cpu_flags": list(flags), "cmdline": line, **host},
        "audit": {**seen, **cast("dict[str, object]", audit or {})},
        "counter": {"verdict": counter},
        "measurements": [],
    }
    record = cast(HostFile, sections)
    judge_host(record)
    return record


def _reasons(host: HostFile, which: int | None = None) -> str:
    reasons = host["advice"]["reasons"]
    return _as_format(" ".join(reasons) if which is None else reasons[which])


def _message(host: HostFile, name: str, part: str = "message") -> str:
    [found] = [dict(found) for found in host["findings"] if found["id"] == name]
    return _as_format(str(found[part]))


def _as_format(sentence: str) -> str:
    return _BLANKS.sub("%s", sentence.replace("%", "%%"))


def _row(values: Iterable[object]) -> str:
    return ", ".join(json.dumps(int(value) if isinstance(value, bool) else value) for value in values)


def _table(name: str, fields: str, rows: Iterable[Iterable[object]]) -> list[str]:
    heading = f"static const struct {{ {fields} }} {name}[] __attribute__((unused)) = {{"
    return ["", heading, *(f"    {{{_row(row)}}}," for row in rows), "};"]
