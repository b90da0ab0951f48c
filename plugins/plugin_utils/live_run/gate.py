"""Checks runs for regressions, and has their suspects measured again first."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Callable, Sequence, TypedDict, cast

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import HostFile
from ..bench.request import BenchOptions
from ..collection import require_library
from ..findings.acceptance import checked_content, keep_copy
from ..regressions.policy import policy_of
from ..regressions.summary import failure, terminal_text
from ..runs.host_file import CHANGE_KINDS, MEASURING_KINDS
from ..runs.run_folder import RunFolder, results_path
from ..runtime.action import ControllerAction, say
from ..runtime.scratch import Scratch, Slot
from ..runtime.terminal import say_last
from ..settings.values import setting_of
from ..text.formats import counted
from . import sending
from .closing import publish_if_set
from .opening import expect_hosts
from .settings import GateSettings, RunSettings, read
from .state import newest_folders, only_checked, runs_so_far

if TYPE_CHECKING:
    from ..regressions.again import Suspect
    from ..regressions.check import Outcome


class _Noted(TypedDict):
    run: str
    suspect: object


def judge(action: ControllerAction[Any]) -> None:
    """Writes and sends the verdicts, and only then raises if they fail the gate."""
    from ..report.outputs import write_outputs
    from ..report.terminal import closing_lines

    settings = read(RunSettings, action.variable)
    accepted = checked_content(settings.acknowledgements) if settings.acknowledgements else None
    outcomes = _outcomes(action)
    for outcome in outcomes:
        lines = [terminal_text(outcome.verdicts)]
        if not action.check_mode:
            outcome.write()
            if accepted is not None:
                keep_copy(outcome.folder, accepted)
            fleet = write_outputs(outcome.folder)
            outcome.write_junit(fleet.open_findings())
            lines += closing_lines(fleet)
        say_last("\n".join(lines))
    for outcome in outcomes:
        if not action.check_mode:
            sending.push([outcome.folder], settings)
        publish_if_set(outcome.folder, settings, check_mode=action.check_mode)
    if failures := [text for outcome in outcomes if (text := failure(outcome.verdicts))]:
        raise FleetclockError(" ".join(failures))


def find_suspects(action: ControllerAction[Any]) -> list[str]:
    """Names the hosts that seem to have slowed, and notes for each one's own task how it is to be measured again.

    A host is named once in a command.
    """
    names = []
    for outcome in _outcomes(action):
        for name, suspect in outcome.suspects.items():
            noted = _Noted(run=str(outcome.folder.path), suspect=suspect)
            earlier = _note(name).get()
            if earlier is None or earlier["run"] != noted["run"]:
                _note(name).put(noted)
                names.append(name)
    if not names:
        return []
    absent = len(set(names) - set(action.play_hosts))
    text = f"{'Would measure' if action.check_mode else 'Measuring'} {counted(len(names) - absent, 'suspect')} again."
    if absent:
        text += f" {absent:,} more {'is' if absent == 1 else 'are'} not in this play."
    say(text)
    return sorted(names)


def revisit(name: str, visit: Callable[[RunFolder, HostFile], object]) -> HostFile | None:
    """Measures a suspect until it is as fast as before, or its visits are used up. Returns the last visit's file.

    `visit` gets the folder to measure into, and the host's first file.
    """
    from ..regressions.again import is_as_before, visit_folders
    from ..regressions.samples import sample_of

    noted = _note(name).require()
    run, suspect = RunFolder(results_path(noted["run"])), cast("Suspect", noted["suspect"])
    first, last = run.read_host(name), None
    if first is None:
        return None
    for folder in visit_folders(run)[: suspect["visits"]]:
        earlier = folder.read_host(name)
        if earlier and earlier["host"]["status"] == "ok":
            continue
        expect_hosts(folder, first["run"], [name])
        visit(folder, first)
        last = folder.read_host(name)
        if not last or last["host"]["status"] != "ok" or is_as_before(sample_of(last, despite_load=True), suspect):
            break
    return last


def no_more_than(first: HostFile, options: BenchOptions) -> BenchOptions:
    """The options of a later visit. A host that was spared in the run is spared now, whatever the settings say."""
    rows = first["measurements"]
    workers = max((row["threads"] for row in rows), default=1)
    return {
        **options,
        "profile": first["run"].get("profile") or options["profile"],
        "languages": sorted({row["language"] for row in rows}),
        "max_workers": min(options["max_workers"] or workers, workers),
    }


def _outcomes(action: ControllerAction[Any]) -> list[Outcome]:
    """Judges the runs that this command has made, or else the one named, or else the newest."""
    require_library("ruptures")
    from ..regressions.check import check
    from ..regressions.published import Published

    if only_checked():
        return []
    settings, gate = read(RunSettings, action.variable), read(GateSettings, action.variable)
    if not action.check_mode:
        sending.pull(settings, newest=settings.s3_runs, also=gate.baseline_run)
    published = None
    if settings.influxdb_url:
        published = Published(settings.server(), partial(sending.influxdb_limit, settings.influxdb_seconds))
    wanted = [(str(folder.path.parent), folder.id) for folder in _own_folders(action, settings)]
    return [
        check(
            results_dir,
            run_id,
            baseline_run=gate.baseline_run,
            baseline_image=gate.baseline_image,
            acknowledgements=settings.acknowledgements,
            strict=gate.strict,
            policy=policy_of(gate.min_slowdown_percent, gate.bad_runs, groups_only=gate.groups_only),
            published=published,
            keep=not action.check_mode,
            may_be_absent=partial(_may_be_absent, action),
        )
        for results_dir, run_id in wanted or [(settings.dir, settings.run_id)]
    ]


def _may_be_absent(action: ControllerAction[Any], names: Sequence[str], percent: float) -> list[str]:
    """Holds each unreachable host against its own limit, or against the play's if the inventory does not have it."""
    limit = "timer_results_max_unreachable_percent"
    known = set(action.task_vars["groups"]["all"]).intersection(names)
    own = {variables.host: setting_of(limit, variables.host, variables) for variables in action.host_variables(known)}
    return [name for name in names if percent <= own.get(name, action.setting(limit))]


def _own_folders(action: ControllerAction[Any], settings: RunSettings) -> list[RunFolder]:
    """What this play's hosts were last measured in, or else audited in. A play on other hosts gets those of all."""
    examining = {run.kind for run in runs_so_far()}.difference(CHANGE_KINDS)
    own = newest_folders(action.play_hosts, MEASURING_KINDS) or newest_folders(action.play_hosts, examining)
    if own or settings.run_id:
        return own
    return newest_folders(None, MEASURING_KINDS)


def _note(name: str) -> Slot[_Noted]:
    return Scratch.of_command().slot(f"suspect {name}", _Noted)
