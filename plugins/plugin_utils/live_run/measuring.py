"""What a run that measures does once: builds the programs, and chooses a few hosts of each instance type and image."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from statistics import mode
from typing import Any, Iterable, Mapping

from ...module_utils.records.host import type_of
from ...module_utils.records.host_file import HostFile, Skip
from ..build.cache import BuildCache
from ..build.programs import build_programs
from ..runtime.action import ControllerAction, say
from ..runtime.watchdog import limited
from ..settings.options import bench_options
from ..settings.values import setting_of
from .opening import expect_hosts
from .state import LiveRun, programs


def build(action: ControllerAction[Any]) -> bool:
    """Builds the programs that the hosts of the batch need. Returns whether any of them asks for a sample."""
    wanted, may_install, is_sampling = [], False, False
    for host, variable in action.batch_variables():
        wanted.append(bench_options(host, variable))
        is_sampling |= setting_of("timer_bench_sample", host, variable) > 0
        # The controller gets a JDK only where it is itself a host that allows one.
        if variable("ansible_connection") in ("local", "ansible.builtin.local"):
            may_install |= wanted[-1]["install_tools"]
    if not action.check_mode:
        cache = BuildCache(action.setting("timer_bench_cache_dir"))
        with limited(lambda spent: say(f"Building the programs, which are then cached: {spent} s so far")):
            programs().put(build_programs(cache, wanted, may_install=may_install))
    return is_sampling


def choose_sample(run: LiveRun, action: ControllerAction[Any]) -> None:
    """Once the hosts have given their facts, marks each of the batch as outside the sample, or else as still to do."""
    folder = run.folder
    if folder is None:
        return
    records = [record for record in folder.hosts([]) if record["host"]["status"] == "ok" or record["measurements"]]
    sizes = _sizes([record["host"]["name"] for record in records], action)
    outside, batch = outside_their_samples(records, sizes), set(action.batch)
    for record in records:
        name = record["host"]["name"]
        if record["measurements"] or name not in batch:
            continue
        if name in outside:
            record["host"]["sampled"] = False
            reason = f"outside the sample of {sizes[name]} for its instance type and image"
            record["skipped"] = [Skip(what="benchmark", reason=reason)]
            folder.write_host(record)
        else:
            expect_hosts(folder, record["run"], [name])


def outside_their_samples(records: Iterable[HostFile], sizes: Mapping[str, int]) -> set[str]:
    """Names the hosts to spare. Those that ask for one size are sampled together, and 0 is always measured."""
    asking: dict[int, list[HostFile]] = defaultdict(list)
    for record in records:
        asking[sizes[record["host"]["name"]]].append(record)
    return {record["host"]["name"] for size, alike in asking.items() if size for record in left_out(alike, size)}


def left_out(records: Iterable[HostFile], size: int) -> list[HostFile]:
    """The healthy hosts outside the sample. The choice hangs on names alone, so the same hosts build a history."""
    types: dict[tuple[object, ...], list[HostFile]] = defaultdict(list)
    for record in records:
        host = record["host"]
        if host["status"] == "ok" or record["measurements"]:
            # A CPU model alone does not tell a small guest from a large one.
            cpus = None if host.get("instance_type") else host.get("cpus")
            types[type_of(host), cpus, host.get("image")].append(record)
    return [record for alike in types.values() for record in sorted(alike, key=_rank)[size:]]


def _sizes(names: list[str], action: ControllerAction[Any]) -> dict[str, int]:
    """The size that each host asks for. Those of other slices count towards the sample that most here ask for."""
    known = set(action.task_vars["groups"]["all"]).union(action.batch)
    sizes = {
        variables.host: setting_of("timer_bench_sample", variables.host, variables)
        for variables in action.host_variables(name for name in names if name in known)
    }
    usual = mode(sizes.values()) if sizes else 0
    return {name: sizes.get(name, usual) for name in names}


def _rank(record: HostFile) -> tuple[bool, bytes]:
    # A digest rather than the name, which would favour the first rack.
    return not record["measurements"], hashlib.sha256(record["host"]["name"].encode()).digest()
