"""Rules about what chooses the source, now and at the next boot."""

from __future__ import annotations

from typing import Iterator

from ....module_utils.advice.advise import advise
from ....module_utils.advice.next_source import (
    is_set_by_unknown,
    later_source,
    next_source,
    rival_setter,
    setters_that_run,
)
from ....module_utils.advice.situation import Situation, situation_of
from ....module_utils.kernel import cmdline
from ....module_utils.kernel.sources import BOOT_STAND_IN, SLOW
from ....module_utils.records.audit import KERNEL_UPDATE, Audit
from ....module_utils.records.host_file import HostFile
from ..finding import Finding, Severity, rule
from .source import next_step


@rule("cmdline-mismatch")
def cmdline_mismatch(record: HostFile) -> Iterator[Finding]:
    """The command line asks for one source, and the host runs on another."""
    host, asked = situation_of(record), cmdline.clocksource(str(record["host"].get("cmdline") or ""))
    if asked in (None, host.current) or host.current in (None, BOOT_STAND_IN):
        return
    evidence, fix, explained = f"The kernel offers: {' '.join(host.offered)}.", "", True
    if asked not in host.offered:
        # One image for several platforms names a source that some of them never have.
        explained = host.current not in SLOW and not (asked == "tsc" and host.tsc_lost not in (None, "hyperv"))
        explained = explained or host.is_pinned
        outlook = "That is harmless here." if explained else f"tune cannot select {asked} either. {next_step(host)}"
        fix = f"The kernel ignores a name that it does not offer. {outlook}"
    elif "audit" not in record:
        fix = "The source was changed after the boot. The audit playbook tells whether that will last."
    elif next_source(host, record["audit"]).name == host.current:
        fix = "Nothing: the source was changed after the boot, and later boots will have it too."
    else:
        fix, explained = _to_make_it_last(host, record["audit"]), False
    message = f"The command line asks for {asked}, and the host runs on {host.current}."
    severity: Severity = "info" if explained else "warning"
    yield Finding("cmdline-mismatch", severity, message, evidence, fix)


@rule("next-boot-differs")
def next_boot_differs(record: HostFile) -> Iterator[Finding]:
    """A reboot will change the source, unless a program that the audit cannot see sets it at each start. `tune` makes
    the declared or advised one last."""
    host, audit = situation_of(record), record.get("audit", {})
    if "next_boot" not in audit or host.current in (None, BOOT_STAND_IN):
        return
    expected, cause = next_source(host, audit)
    if expected in (None, host.current):
        return
    known = not audit["next_boot"].get("problem") or bool(audit["next_boot"].get("unit_clocksource"))
    severity: Severity = "warning" if known or audit.get("root") else "info"
    verb = "will"
    if not known:
        verb, cause = "may", f"The next boot's command line is not known. If it matches this boot's: {cause}"
    if is_set_by_unknown(host):
        verb = "may"
        cause += (
            f" Something that the audit did not find has set {host.current} since this boot. If it is a program that "
            "runs at each start, as databases' tuners do, it will do so again, whatever tune has set."
        )
    message = f"A reboot {verb} change the clocksource from {host.current} to {expected}."
    yield Finding("next-boot-differs", severity, message, cause, _to_make_it_last(host, audit))


@rule("next-kernel-differs")
def next_kernel_differs(record: HostFile) -> Iterator[Finding]:
    """A kernel update, or regenerating GRUB's menu, will change the `clocksource=` argument. It is a warning if the
    source changes with it."""
    host, audit = situation_of(record), record.get("audit", {})
    found = later_source(host, audit)
    if found is None:
        return
    later, old, new = found
    now, then = _argument(later["instead_of"]), _argument(later["clocksource"])
    event = "The next kernel update" if later["when"] == KERNEL_UPDATE else "Regenerating GRUB's menu"
    evidence = f"The default entry has {now}. Entries made from {later['path']} get {then}."
    verb, doubt = "will", audit["next_boot"].get("future_problem")
    if doubt:
        verb, evidence = "may", f"{evidence} {doubt}"
    if old == new:
        message = f"{event} {verb} change the command line, but keep {old}."
        yield Finding("next-kernel-differs", "info", message, evidence, "")
    else:
        message = f"{event} {verb} change the clocksource at boot from {old} to {new}."
        yield Finding("next-kernel-differs", "warning", message, evidence, _to_make_it_last(host, audit))


def _argument(source: str | None) -> str:
    return cmdline.argument_for(source) if source else "no clocksource argument"


def _to_make_it_last(host: Situation, audit: Audit) -> str:
    advice = advise(host)
    if rival := rival_setter(host, audit, advice.clocksource):
        return f"Take the setting out of {rival['path']}, which has the last word at boot. Then audit again."
    if host.is_left_out:
        return "clocksource_state is absent, so tune sets nothing here. Run revert, or mend the boot files by hand."
    if advice.action == "investigate":
        return f"{advice.sentence} Once you have settled on a source that is offered, give its name to tune."
    return f"Run the tune playbook, which sets {advice.clocksource} for all later boots."


@rule("other-setter")
def other_setters(record: HostFile) -> Iterator[Finding]:
    """A script, unit, `tuned` profile or the like also writes the source at boot. Keep the choice in one place."""
    host, audit = situation_of(record), record.get("audit", {})
    boot = audit.get("next_boot", {})
    asked = {boot.get("clocksource"), boot.get("unit_clocksource")} - {None}
    running = setters_that_run(host, audit)
    for setter in audit.get("setters") or []:
        name = setter["clocksource"]
        if setter not in running:
            if all(other["path"] != setter["path"] for other in running):
                message = f"{setter['path']} can set the clocksource to {name}, under a condition."
                evidence = f"Line {setter['line']}. The host runs on {host.current}."
                yield Finding("other-setter", "info", message, evidence, "")
            continue
        agrees = name in (None, host.current) and asked <= {name}
        severity: Severity = "info" if agrees else "warning"
        message, evidence = f"{setter['path']} also sets the clocksource", f"Line {setter['line']}."
        if name:
            message += f", to {name}"
        if name is not None and name not in host.offered:
            severity, evidence = "warning", f"{evidence} The kernel does not offer {name}."
        fix = "Keep the choice in one place: whatever writes last at boot wins over the command line and over tune."
        yield Finding("other-setter", severity, f"{message}.", evidence, fix)


@rule("baked-image")
def baked_image(record: HostFile) -> Iterator[Finding]:
    """The image came from `bake`. The finding says whether this host has overridden that."""
    audit = record.get("audit", {})
    baked, boot = audit.get("baked"), audit.get("next_boot", {})
    if not baked:
        return
    name = baked["clocksource"]
    what = "a rule that picks the clocksource at each boot" if name == "auto" else f"the clocksource {name}"
    setting = boot.get("unit_clocksource") or boot.get("clocksource")
    in_force = setting == name or (setting is None and baked["method"] == "cmdline" and boot.get("problem"))
    message, fix = f"The image was baked with {what}.", ""
    if not in_force:
        message = f"The image was baked with {what}, but this host has overridden that."
        fix = "Instances that replace this one will boot as the image says. Bake the change into it."
    evidence = f"/etc/fleetclock/image.json was written by fleetclock {baked['tool_version']}."
    yield Finding("baked-image", "info", message, evidence, fix)
