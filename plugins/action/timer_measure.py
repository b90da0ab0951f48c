"""Measures one host, shipping only the programs that it lacks, and writes its file."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple

from ..module_utils.bench.options import BenchOptions
from ..module_utils.bench.request import Program, Request
from ..module_utils.bench.runner import measure_host
from ..module_utils.errors import FleetclockError
from ..module_utils.records.host_file import Answer, HostFile
from ..plugin_utils.build.programs import WithMusl
from ..plugin_utils.recording.action import RecordingAction
from ..plugin_utils.recording.open_run import OpenRun
from ..plugin_utils.recording.warm_up import warm_up
from ..plugin_utils.runs.clock_choice import mark_cheapest
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import TaskResult
from ..plugin_utils.runtime.neighbours import alone_among
from ..plugin_utils.settings.options import bench_options
from ..plugin_utils.settings.values import setting_of

# For the connection, the facts and the shipping of programs.
_SLACK_SECONDS = 60


class Arguments(NamedTuple):
    run: OpenRun
    programs: dict[str, Program]
    facts_only: bool = False
    source: str = ""
    again: bool = False


class ActionModule(RecordingAction[Arguments]):
    _narrowed: Callable[[BenchOptions], BenchOptions] | None = None

    def act(self, arguments: Arguments) -> TaskResult:
        if arguments.facts_only and not self.check_mode and self._has_kept_figures(arguments):
            # Its facts are known, and it stays pending for the task that measures.
            return {"status": "ok", "error": None}
        if not arguments.again or self.check_mode:
            return super().act(arguments)
        from ..plugin_utils.recording.revisits import no_more_than, revisit

        def visit(folder: RunFolder, first: HostFile) -> None:
            self._narrowed = partial(no_more_than, first)
            RecordingAction.act(self, arguments._replace(run={"path": str(folder.path)}))

        last = revisit(self.host_name, visit)
        error = last["host"]["error"] if last else None
        warnings = [f"{self.host_name} was not measured again, so its first figures stand. {error}"] if error else []
        return {"status": last["host"]["status"] if last else "ok", "error": error, "warnings": warnings}

    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        name = record["host"]["name"]
        options = bench_options(name, self.variable)
        options = options if self._narrowed is None else self._narrowed(options)
        if arguments.facts_only:
            return self._measure(Request({**options, "languages": []}), "reading its facts")
        programs = WithMusl(arguments.programs, lambda: setting_of("timer_bench_cache_dir", name, self.variable))
        doing = f"measuring on {arguments.source}" if arguments.source else "measuring"
        with alone_among(self.variable("timer_bench_neighbours")):
            sections = self._measure(Request(options, programs), doing)
        if "missing" in sections:
            raise FleetclockError(
                f"{', '.join(sections['missing'])} did not stay in the work folder. "
                "Set timer_bench_work_dir to a folder that nothing else changes."
            )
        mark_cheapest(sections.get("measurements", []))
        self.result["lock_path"] = sections.get("lock_path")
        return sections

    def _has_kept_figures(self, arguments: Arguments) -> bool:
        record = RunFolder(Path(arguments.run["path"])).read_host(self.host_name)
        return bool(record and record["measurements"])

    def _measure(self, request: Request, doing: str) -> Answer:
        with self.shell(seconds=_SLACK_SECONDS, doing=doing) as send:
            return measure_host(request, send, partial(_content, request))


def _content(request: Request, program: str) -> bytes:
    try:
        return Path(request.programs[program]["path"]).read_bytes()
    except OSError as error:
        raise FleetclockError(f"{error.filename} left the controller's cache during the run. Run again.") from error


warm_up()
