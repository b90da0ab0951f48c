"""Takes a host's census in the visit that is under way, so that it costs no task of its own."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Sections
from ..bench.census import listen
from ..bench.request import BenchOptions, BenchRequest, Program
from ..build.cache import BuildCache
from ..build.programs import WithMusl, build_programs
from ..census.tally import census_sections
from ..runtime.scratch import Scratch
from ..runtime.watchdog import GivenUp
from ..settings.options import bench_options
from .visit import VisitAction

# For the connection, and the shipping of the program.
_SLACK_SECONDS = 60


def take_census(action: VisitAction[Any], seconds: int, host: Sections) -> Sections:
    """The census's sections, or why it was skipped. `host` is what the visit has found so far."""
    try:
        if host["host"].get("platform") == "container":
            raise FleetclockError("this is a container, which cannot see its host's processes")
        if host.get("audit", {}).get("root") is False:
            raise FleetclockError("it needs root")
        request = _request(action)
        with action.shell(seconds=_SLACK_SECONDS, doing="taking a census") as send:
            return census_sections(listen(request, seconds, send), host)
    except GivenUp:
        raise
    except FleetclockError as error:
        return {"skipped": [{"what": "census", "reason": str(error)}]}


def _request(action: VisitAction[Any]) -> BenchRequest:
    """Builds the C program when the first host needs it, as most audits have no census."""
    options: BenchOptions = {**bench_options(action.host_name, action.variable), "languages": ["c"], "profile": "smoke"}
    cache_dir, scratch = partial(action.setting, "timer_bench_cache_dir"), Scratch.of_command()
    built = scratch.slot(f"census programs {options['build']}", dict[str, Program])
    with scratch.alone("census programs"):
        if built.get() is None:
            built.put(build_programs(BuildCache(cache_dir()), [options], may_install=False))
    return BenchRequest(options, WithMusl(built.require(), cache_dir))
