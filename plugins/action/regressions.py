"""Judges a run against earlier ones, or names its suspects, on the controller."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from ..module_utils.influx.server import Server
from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.libraries import require_library
from ..plugin_utils.recording.own_runs import newest_runs, only_pretended
from ..plugin_utils.regressions.policy import policy_of
from ..plugin_utils.regressions.summary import failure, terminal_text
from ..plugin_utils.runs.host_file import MEASURING_KINDS
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say
from ..plugin_utils.runtime.arguments import SECRET
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.runtime.time_limit import influxdb_limit
from ..plugin_utils.text.formats import counted

if TYPE_CHECKING:
    from ..plugin_utils.regressions.check import Outcome

_WORST_FIRST = ("fail", "inconclusive", "pass")


class Arguments(NamedTuple):
    results_dir: str
    run_id: str | None = None
    own_runs: bool = False
    baseline_run: str | None = None
    baseline_image: str | None = None
    acknowledgements: str | None = None
    strict: bool = False
    min_slowdown_percent: float = 10
    bad_runs: int = 1
    groups_only: bool = False
    suspects_only: bool = False
    url: Annotated[str | None, SECRET] = None
    bucket: str = "fleetclock"
    org: str | None = None
    token: Annotated[str | None, SECRET] = None
    username: str | None = None
    password: Annotated[str | None, SECRET] = None
    ca_cert: str | None = None
    validate_certs: bool = True
    seconds: float = 0


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        require_library("ruptures")
        if arguments.own_runs and only_pretended():
            return {
                "skipped": True,
                "msg": "Check mode wrote no run to judge.",
                "runs": [],
                "suspects": [],
                "failure": None,
            }
        own = newest_runs(self.play_hosts, or_of_any=not arguments.run_id, kinds=MEASURING_KINDS)
        wanted: list[tuple[str, str | None]] = [(str(run.path.parent), run.id) for run in own if arguments.own_runs]
        accepted = checked_content(arguments.acknowledgements) if arguments.acknowledgements else None
        outcomes = [self._judge(*run, arguments) for run in wanted or [(arguments.results_dir, arguments.run_id)]]
        if arguments.suspects_only:
            return self._note_suspects(outcomes)
        for outcome in outcomes:
            self._file(outcome, accepted)
        outcomes.sort(key=lambda outcome: _WORST_FIRST.index(outcome.verdicts["verdict"]))
        runs = [{**outcome.verdicts["run"], "path": str(outcome.folder.path)} for outcome in outcomes]
        return {
            "run": runs[0],
            "runs": runs,
            "verdict": outcomes[0].verdicts["verdict"],
            "regressions": sum(len(outcome.verdicts["regressions"]) for outcome in outcomes),
            "causes": sum(len(outcome.verdicts["causes"]) for outcome in outcomes),
            "failure": " ".join(filter(None, (failure(outcome.verdicts) for outcome in outcomes))) or None,
        }

    def _judge(self, results_dir: str, run_id: str | None, arguments: Arguments) -> Outcome:
        from ..plugin_utils.regressions.check import check
        from ..plugin_utils.regressions.published import Published

        server = Server.from_arguments(arguments._asdict()) if arguments.url else None
        return check(
            results_dir,
            run_id,
            baseline_run=arguments.baseline_run,
            baseline_image=arguments.baseline_image,
            acknowledgements=arguments.acknowledgements,
            strict=arguments.strict,
            policy=policy_of(arguments.min_slowdown_percent, arguments.bad_runs, groups_only=arguments.groups_only),
            published=Published(server, partial(influxdb_limit, arguments.seconds)) if server else None,
            keep=not self.check_mode,
        )

    def _note_suspects(self, outcomes: list[Outcome]) -> TaskResult:
        from ..plugin_utils.recording.revisits import note_suspects

        names = sorted(name for one in outcomes for name in note_suspects(one.folder, one.suspects))
        absent = len(set(names) - set(self.play_hosts))
        verb = "Would measure" if self.check_mode else "Measuring"
        rest = f" {absent:,} more {'is' if absent == 1 else 'are'} not in this play." if absent else ""
        say(f"{verb} {counted(len(names) - absent, 'suspect')} again.{rest}")
        return {"suspects": names}

    def _file(self, outcome: Outcome, accepted: bytes | None) -> None:
        from ..plugin_utils.report.outputs import write_outputs
        from ..plugin_utils.report.terminal import closing_lines

        lines = [terminal_text(outcome.verdicts)]
        if not self.check_mode:
            outcome.write()
            if accepted is not None:
                keep_copy(outcome.folder, accepted)
            lines += closing_lines(write_outputs(outcome.folder))
        say_last("\n".join(lines))
