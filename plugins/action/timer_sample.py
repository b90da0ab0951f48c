"""Chooses the hosts to measure, once all of them have given their facts."""

from __future__ import annotations

from pathlib import Path
from statistics import mode
from typing import NamedTuple

from ..plugin_utils.recording.open_run import OpenRun
from ..plugin_utils.recording.opening import expect_hosts
from ..plugin_utils.recording.sampling import outside_their_samples
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction, TaskResult
from ..plugin_utils.settings.values import setting_of


class Arguments(NamedTuple):
    run: OpenRun
    size: int | None = None


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        if self.check_mode:
            return {"skipped": True}
        folder = RunFolder(Path(arguments.run["path"]))
        records = [record for record in folder.hosts([]) if record["host"]["status"] == "ok" or record["measurements"]]
        names = [record["host"]["name"] for record in records]
        size = arguments.size
        sizes = self._own_sizes(names) if size is None else dict.fromkeys(names, size)
        outside = outside_their_samples(records, sizes)
        batch = set(self.batch)
        for record in records:
            name = record["host"]["name"]
            if record["measurements"] or name not in batch:
                continue
            if name in outside:
                record["host"]["sampled"] = False
                record["skipped"] = [
                    {"what": "benchmark", "reason": f"outside the sample of {sizes[name]} for its instance type"}
                ]
                folder.write_host(record)
            else:
                expect_hosts(folder, record["run"], [name])
        return {"msg": f"Measuring {len(records) - len(outside)} of {len(records)} hosts."}

    def _own_sizes(self, names: list[str]) -> dict[str, int]:
        """A folder can also hold hosts of other slices. They count towards the sample that most hosts here ask for."""
        known = set(self.task_vars["groups"]["all"]).union(self.batch)
        sizes = {
            variables.host: setting_of("timer_bench_sample", variables.host, variables)
            for variables in self.host_variables(name for name in names if name in known)
        }
        usual = mode(sizes.values()) if sizes else 0
        return {name: sizes.get(name, usual) for name in names}
