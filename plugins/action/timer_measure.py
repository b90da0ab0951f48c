"""Measures one host, shipping only the programs that it lacks, and writes its file."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from ..module_utils.records.host_file import Answer, HostFile
from ..plugin_utils.bench.request import BenchRequest
from ..plugin_utils.bench.runner import measure_host
from ..plugin_utils.build.programs import WithMusl
from ..plugin_utils.live_run import gate, state
from ..plugin_utils.live_run.census import take_census
from ..plugin_utils.live_run.visit import VisitAction
from ..plugin_utils.runs.clocks import mark_cheapest
from ..plugin_utils.runs.host_file import merge_sections
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import TaskResult, warn
from ..plugin_utils.runtime.scratch import Scratch
from ..plugin_utils.settings.options import bench_options

# For the connection, the facts and the shipping of programs.
_SLACK_SECONDS = 60


class Arguments(NamedTuple):
    facts_only: bool = False
    # The source in use, for the messages of a comparison.
    source: str = ""
    again: bool = False


class ActionModule(VisitAction[Arguments]):
    # Of a suspect that is measured again.
    _first_file: HostFile | None = None

    def act(self, arguments: Arguments) -> TaskResult:
        if arguments.again and not self.check_mode:
            return self._measure_again(arguments)
        if arguments.facts_only and self._has_kept_figures():
            # Its facts are known, and it stays pending for the task that measures.
            return {"status": "ok"}
        return super().act(arguments)

    def collect(self, record: HostFile, arguments: Arguments) -> Answer:
        options = bench_options(self.host_name, self.variable)
        if self._first_file:
            options = gate.no_more_than(self._first_file, options)
        if arguments.facts_only:
            return self._measure(BenchRequest({**options, "languages": []}), "reading its facts")
        programs = WithMusl(state.programs().require(), partial(self.setting, "timer_bench_cache_dir"))
        doing = f"measuring on {arguments.source}" if arguments.source else "measuring"
        is_benchmark = not (arguments.source or arguments.again)
        # Hosts that share a physical machine are measured one at a time. Each has a time limit.
        neighbours = self.setting("timer_bench_neighbours")
        with nullcontext() if neighbours == "" else Scratch.of_command().alone(f"neighbours {neighbours}"):
            sections = self._measure(BenchRequest(options, programs), doing, spares_busy=is_benchmark)
        mark_cheapest(sections.get("measurements", []))
        seconds = self.setting("timer_bench_census_seconds")
        # The weekly job's audit has taken it.
        if (
            seconds
            and is_benchmark
            and not sections["errors"]
            and not state.newest_folders([self.host_name], ["audit"])
        ):
            merge_sections(sections, take_census(self, seconds, sections))
        return sections

    def _measure_again(self, arguments: Arguments) -> TaskResult:
        def visit(folder: RunFolder, first: HostFile) -> None:
            self._first_file = first
            self.visit(folder, arguments)

        last = gate.revisit(self.host_name, visit)
        if last is None or last["host"]["status"] == "ok":
            return {"status": "ok"}
        warn(f"{self.host_name} was not measured again, so its first figures stand. {last['host']['error']}")
        return {"status": last["host"]["status"]}

    def _has_kept_figures(self) -> bool:
        folder = state.current_run().folder
        record = folder and folder.read_host(self.host_name)
        return bool(record and record["measurements"])

    def _measure(self, request: BenchRequest, doing: str, *, spares_busy: bool = False) -> Answer:
        with self.shell(seconds=_SLACK_SECONDS, doing=doing) as send:
            return measure_host(request, send, spares_busy=spares_busy)
