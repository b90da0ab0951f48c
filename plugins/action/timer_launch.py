"""Launches instances of an image, qualifies them and terminates them, or only ends those that have expired."""

from __future__ import annotations

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..module_utils.errors import FleetclockError
from ..plugin_utils.collection import require_library
from ..plugin_utils.commands import Invocation
from ..plugin_utils.findings.acceptance import checked_content, keep_copy
from ..plugin_utils.launching import cleanup, expiry
from ..plugin_utils.launching.ec2 import Ec2
from ..plugin_utils.launching.gate import judge_launch
from ..plugin_utils.launching.job import Job
from ..plugin_utils.launching.lab import Lab
from ..plugin_utils.launching.plan import SETTINGS, LaunchSettings, Plan, make_plan, read_settings
from ..plugin_utils.launching.provider import Provider, Variables
from ..plugin_utils.live_run import closing, sending
from ..plugin_utils.live_run.opening import Opened, run_section, start_run
from ..plugin_utils.live_run.settings import GateSettings, Purpose, RunSettings, names_of_whole_run, read
from ..plugin_utils.qualifying.incumbent import Incumbent, find_incumbent
from ..plugin_utils.qualifying.outcome import JUNIT_NAME, failure, write_outcome
from ..plugin_utils.runs.run_folder import RunFolder
from ..plugin_utils.runtime.action import ControllerAction, TaskResult, say, warn
from ..plugin_utils.runtime.terminal import say_last
from ..plugin_utils.settings.specs import specs_of
from ..plugin_utils.text.printing import printable, table

# The other settings are about a fleet in service, or would install packages on the image that is being judged.
_NOT_PASSED_ON = ("timer_bench_sample", "timer_bench_install_tools")
_PASSED_ON = ("clocksource_compare", "clocksource_force", "clocksource_reboot_timeout_seconds")
_ENDING_LATER = "They end at their expiry, and the sweep playbook then removes the rest."


class Arguments(NamedTuple):
    sweep_only: bool = False


class ActionModule(ControllerAction[Arguments]):
    def act(self, arguments: Arguments) -> TaskResult:
        require_library("msgspec")
        whole_run = [*SETTINGS, *names_of_whole_run(Purpose(measures=True, judges=True))]
        self.check_settings(changes_hosts=True, whole_run=whole_run)
        settings, launch = read_settings(self.variable), os.urandom(8).hex()
        # It holds the private key. It is made only for a launch, and goes once nothing is left to remove.
        work = Path(tempfile.gettempdir()) / f"fleetclock-{launch}"
        new_provider = partial(_provider, settings, work)
        provider = new_provider()
        swept, problems = self._sweep(provider)
        if arguments.sweep_only:
            if problems:
                raise FleetclockError(" ".join(problems))
            return {"changed": swept}
        for problem in problems:
            warn(problem)

        plan, stored = make_plan(settings, provider), self._stored_incumbent(settings)
        if self.check_mode:
            say_last(_listing(plan, settings))
            return {"changed": True}
        # Its libraries must not turn out to be missing once the instances have been paid for.
        for library in ("numpy", "scipy", "pygal"):
            require_library(library)
        work.mkdir(mode=0o700)
        cleanup.stand_by(new_provider, launch, work)
        folder, run, _hosts = self._start_run()
        problems = Job(provider, settings, self._passed_on(), launch, work, folder, run).carry_out(plan)
        if not problems:
            shutil.rmtree(work)
        return self._conclude(folder, plan, stored, [*problems, _ENDING_LATER] if problems else [])

    def _sweep(self, provider: Provider) -> tuple[bool, list[str]]:
        """Reports and removes what has expired. Returns whether there was any, and what may remain."""
        things = cleanup.expired(provider)
        doing = "Would remove" if self.check_mode else "Removing"
        for kind, name, tags in things:
            say(
                printable(
                    f"{doing} the {kind} {name} of the run {tags.run}: expired at {expiry.as_text(tags.expires)}."
                )
            )
        if not things:
            say("No earlier launch has left anything that has expired.")
        return bool(things), [] if self.check_mode else cleanup.remove(provider, things)

    def _stored_incumbent(self, settings: LaunchSettings) -> Incumbent | None:
        run_id, instance_type = self.setting("timer_results_baseline_run"), self.setting("clocksource_incumbent_type")
        if (run_id or instance_type) and (settings.incumbent_image or settings.incumbent_type):
            raise FleetclockError(
                "There are two incumbents: one to launch, and a stored one in clocksource_incumbent_type or "
                "timer_results_baseline_run. Unset one."
            )
        return find_incumbent(self.setting("timer_results_dir"), run_id=run_id, instance_type=instance_type)

    def _passed_on(self) -> Variables:
        names = [name for name in (*specs_of("timer_bench"), *_PASSED_ON) if name not in _NOT_PASSED_ON]
        return {name: self.setting(name) for name in names if self.variable(name) is not None}

    def _start_run(self) -> Opened:
        results, profile = read(RunSettings, self.variable), self.setting("timer_bench_profile")
        accepted = checked_content(results.acknowledgements) if results.acknowledgements else None
        section = run_section(run_id=results.run_id, kind="qualify", profile=profile, labels=results.labels)
        opened = start_run(results.dir, section, [], results.store())
        Invocation.current().save(opened.folder)
        keep_copy(opened.folder, accepted)
        return opened

    def _conclude(self, folder: RunFolder, plan: Plan, stored: Incumbent | None, problems: list[str]) -> TaskResult:
        from ..plugin_utils.report.sections.qualification import sentence, terminal_lines

        # First, so that no later error can hide them.
        for problem in problems:
            warn(problem)
        results, strict = read(RunSettings, self.variable), read(GateSettings, self.variable).strict
        rows = judge_launch(folder, plan, stored, self.setting("timer_results_fail_on"))
        write_outcome(folder.path, rows, stored.named() if stored else None, strict=strict)
        fleet = closing.report(folder, quietly=True)
        files = [f"Report: {folder.path / 'report.html'}", f"JUnit: {folder.path / JUNIT_NAME}"]
        say_last("\n".join([*terminal_lines(fleet), "", str(sentence(fleet)), *map(printable, files)]))
        sending.push([folder], results)
        closing.publish_if_set(folder, results)
        if message := " ".join([*problems, failure(rows, strict=strict)]).strip():
            return {"changed": True, "failed": True, "msg": message}
        return {"changed": True}


def _provider(settings: LaunchSettings, work: Path) -> Provider:
    return Lab() if settings.provider == "lab" else Ec2(settings, work)


def _listing(plan: Plan, settings: LaunchSettings) -> str:
    rows = []
    for cell, names in plan.names.items():
        if cell in plan.obstacles:
            rows.append([*cell, "0", plan.obstacles[cell]])
        else:
            rows.append([*cell, str(len(names)), "candidate" if cell in plan.candidates else "incumbent"])
    last = f"Nothing was launched. Each instance would run for at most {settings.minutes} minutes."
    return "\n".join(["", *table(["IMAGE", "TYPE", "INSTANCES", "NOTE"], rows), "", last])
