"""One profile of one host, from the options to the sections of its file."""

from __future__ import annotations

import time
from typing import NamedTuple

from ..errors import FleetclockError
from ..facts.host import gather_host_facts
from ..kernel.sysfs import Sysfs
from ..records.host_file import Answer, Skip
from ..records.profile import Profile
from ..system.repeats import one_copy_at_a_time
from . import jvm, perf, processes
from .folded import fold
from .options import ProfileOptions
from .samples import parse
from .tally import Tally
from .target import Target, find_target

# Fewer would give an interval of over ten points each way.
MIN_SAMPLES = 100
# More would narrow it by nothing that matters, and take the host long to read.
_ENOUGH_SAMPLES = 30_000
_SAMPLE_BYTES = {"fp": 512, "dwarf": perf.STACK_BYTES + 512}
_MAX_UNWIND_FAILURES = 0.02


class _Taken(NamedTuple):
    settings: perf.Sampling
    window: perf.Window
    tally: Tally
    jvm_problems: list[str]


def longest_seconds(options: ProfileOptions) -> float:
    """The time that a profile takes if each step takes its whole limit, and the recording is made twice."""
    once = options["seconds"] + 2 * perf.START_SECONDS + perf.READ_SECONDS + jvm.MAX_JVMS * jvm.ATTACH_SECONDS
    return float(2 * once)


def profile_host(options: ProfileOptions) -> Answer:
    """Profiles this host. A failure still returns the host's facts, and never a share."""
    facts = gather_host_facts()
    try:
        # A second perf would show in the profile, and the first copy would remove the JVMs' maps under the second.
        with one_copy_at_a_time(longest_seconds(options)):
            sections = _profile(options)
        if Sysfs().seen().current != facts["clocksource"]["current"]:
            raise FleetclockError("The clocksource changed during the profile. Profile again.")
    except FleetclockError as error:
        sections = {"errors": [str(error)]}
    except OSError as error:
        sections = {"errors": [f"The profile failed: {error}. Check the host's free memory and temporary folder."]}
    return {"host": facts, **sections}


def sampling_rate(asked: int, *, cores: float, seconds: int, stacks: str, max_bytes: int) -> int:
    """Picks the rate: lower on many cores, so that the recording spans the whole time and half fills its cap."""
    samples = min(_ENOUGH_SAMPLES, max_bytes / 2 / _SAMPLE_BYTES[stacks])
    return max(1, min(asked, int(samples / (max(cores, 1) * seconds))))


def _profile(options: ProfileOptions) -> Answer:
    target = find_target(options["pid"], options["unit"])
    event = perf.usable_event()
    members = sorted(target.members(), key=lambda member: -member.cpu_seconds)
    jvms = [member.pid for member in members if processes.is_jvm(member.pid)]
    stacks = _stack_method(options["stacks"], target, bool(jvms))
    attach = jvms if options["jvm_attach"] else []
    taken = _take(target, options, event, stacks, attach)
    # A stack that could not be unwound lacks even its innermost frame, and might have been reading the time.
    if stacks == "dwarf" and taken.tally.not_unwound > _MAX_UNWIND_FAILURES * taken.tally.samples:
        taken = _take(target, options, event, "fp", attach)
    _require_enough(target, taken)
    skipped = _gaps(taken, could_attach=bool(jvms) and not attach)
    profile: Profile = {
        "target": target.label,
        "event": event,
        "hertz": taken.settings.hertz,
        "stacks": taken.settings.stacks,
        "seconds": round(taken.window.seconds, 1),
        "cores": round(taken.window.cores, 3),
        **taken.tally.figures(),
    }
    profile["clock_cores"] = round(profile["cores"] * profile["clock_cpu_share"], 4)
    profile["jvm"] = not target.is_host and bool(jvms)
    try:
        profile["syscalls_per_second"] = round(perf.syscalls_per_second(target, options["seconds"]), 1)
    except FleetclockError as error:
        skipped.append({"what": "the count of time system calls", "reason": str(error)})
    return {"profile": profile, "skipped": skipped, "folded": fold(taken.tally.stacks)}


def _stack_method(asked: str, target: Target, has_jvm: bool) -> str:
    """Picks dwarf or fp. Unwinding needs no frame pointers, but JVMs' and Go's code has no tables for it."""
    if asked != "auto":
        return asked
    if target.is_host or has_jvm or any(processes.is_go(member.pid) for member in target.members()):
        return "fp"
    return "dwarf" if perf.can_unwind() else "fp"


def _take(target: Target, options: ProfileOptions, event: str, stacks: str, jvms: list[int]) -> _Taken:
    seconds, max_bytes = options["seconds"], perf.room_for(options["max_mib"] << 20)
    hertz = sampling_rate(options["hertz"], cores=_glance(target), seconds=seconds, stacks=stacks, max_bytes=max_bytes)
    settings = perf.Sampling(event, hertz, stacks, seconds, max_bytes)
    with perf.recording() as recording:
        window = recording.record(target, settings)
        names = {member.pid: member.name for member in target.members()}
        # After the recording, so that the maps have all that it saw, and the attach is not in it.
        with jvm.symbol_maps(jvms) as problems:
            return _Taken(settings, window, Tally(parse(recording.lines()), names), problems)


def _glance(target: Target) -> float:
    """Measures how many cores the target uses now."""
    began, before = time.monotonic(), target.cpu_seconds()
    time.sleep(0.25)
    return (target.cpu_seconds() - before) / (time.monotonic() - began)


def _require_enough(target: Target, taken: _Taken) -> None:
    if taken.tally.samples >= MIN_SAMPLES:
        return
    if taken.window.capped:
        advice = "The recording reached its size cap: raise timer_profile_max_mib."
    elif taken.window.cores < 0.05:
        advice = "It was all but idle: profile it under load, or raise timer_profile_seconds."
    else:
        advice = "Raise timer_profile_seconds, timer_profile_hertz or timer_profile_max_mib."
    raise FleetclockError(
        f"Too few samples of {target.label} for a share: {taken.tally.samples} in {taken.window.seconds:.0f} s "
        f"at {taken.settings.hertz} Hz, where {MIN_SAMPLES} are needed. {advice}"
    )


def _gaps(taken: _Taken, *, could_attach: bool) -> list[Skip]:
    gaps = [("Java method names", problem) for problem in taken.jvm_problems]
    if could_attach and taken.tally.has_unnamed_jit_code:
        gaps.append(("Java method names", "set timer_profile_jvm_attach to let jcmd ask the JVM for them"))
    if taken.window.capped:
        reason = f"the recording reached its cap of {taken.settings.max_bytes >> 20} MiB; raise timer_profile_max_mib"
        gaps.append((f"sampling after {taken.window.seconds:.0f} of {taken.settings.seconds} s", reason))
    if taken.tally.kernel_unnamed:
        reason = (
            "kernel.kptr_restrict hides the kernel's symbols, so the share lacks the kernel's own readings "
            "and system calls made without the vDSO or the C library's time functions"
        )
        gaps.append(("kernel function names", reason))
    return [{"what": what, "reason": reason} for what, reason in gaps]
