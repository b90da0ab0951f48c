"""Opens a run: starts, joins or resumes its folder, with a file for each host from the first moment."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import Run
from ..bucket import sync
from ..bucket.store import Store
from ..collection import version
from ..commands import Invocation
from ..findings.acceptance import checked_content, keep_copy
from ..runs.host_file import CHANGE_KINDS, DamagedFile, new_host_file
from ..runs.run_folder import MAX_RUN_ID_BYTES, RunFolder, check_run_id, find_run, results_path
from ..runtime.action import ControllerAction, say
from ..settings.values import setting_of
from .settings import Purpose, RunSettings, read
from .state import LiveRun, runs_so_far

MAX_LABELS = 64
MAX_LABEL_CHARACTERS = 1024
NOT_REACHED = "The run ended before it reached this host."
_DIVISIBLE_KINDS = ("benchmark", "audit")
_STARTED, _DEFAULT_ID = "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H-%M-%SZ"
# What is left of a run id for a change's kind, its time and a number.
_MAX_PREFIX_BYTES = MAX_RUN_ID_BYTES - 40


class Opened(NamedTuple):
    folder: RunFolder
    run: Run
    hosts_to_visit: list[str]


def open_run(kind: str, purpose: Purpose, action: ControllerAction[Any], id_suffix: str = "") -> LiveRun:
    """Makes a run the current one. A later batch of a `serial` play gets the run of the first."""
    earlier = list(runs_so_far())
    run = _run_to_go_on_with(earlier, kind, action)
    if run is None:
        run = LiveRun(len(earlier), kind, action.play_id, action.check_mode)
        # A tune or a revert gets its folder only once it has something to record.
        if kind not in CHANGE_KINDS:
            _make_folder(run, purpose, action, id_suffix)
    run.failures = {}
    run.hosts.put([*(run.hosts.get() or ()), *action.batch])
    run.save()
    return run


def start_change(kind: str, settings: RunSettings) -> Opened:
    """Makes the folder of a tune or a revert. The bucket is left until the end, so that it cannot hold one up."""
    section = run_section(run_id="", kind=kind, profile=None, labels=settings.labels)
    name = f"{section['started'].replace(':', '-')}-{kind}"
    if settings.run_id:
        # Never the id itself: a pipeline passes one id to every playbook, and it belongs to the benchmark.
        prefix = check_run_id(settings.run_id).encode()[:_MAX_PREFIX_BYTES].decode(errors="ignore")
        name = f"{prefix}-{name}"
    opened = _start_as_one_of(_numbered(name), settings.dir, section, [], None)
    Invocation.current().save(opened.folder)
    return opened


def _run_to_go_on_with(earlier: Sequence[LiveRun], kind: str, action: ControllerAction[Any]) -> LiveRun | None:
    """A play that runs a role twice on a host makes two runs."""
    for run in earlier:
        if (run.play, run.kind) == (action.play_id, kind) and set(action.batch).isdisjoint(run.hosts.require()):
            return run
    return None


def _make_folder(run: LiveRun, purpose: Purpose, action: ControllerAction[Any], id_suffix: str) -> None:
    settings, hosts = read(RunSettings, action.variable), action.play_hosts
    accepted = checked_content(settings.acknowledgements) if settings.acknowledgements else None
    if run.check_mode:
        return
    profile = setting_of("timer_bench_profile", "this run", action.variable) if purpose.measures else None
    run_id = settings.run_id + id_suffix if settings.run_id else ""
    wanted = run_section(run_id=run_id, kind=run.kind, profile=profile, labels=settings.labels)
    store = settings.store()
    if settings.resume:
        folder, section, left = resume_run(settings.dir, wanted, hosts, store)
        say(f"Resuming {folder.id}: {len(left)} of {len(hosts)} hosts are missing or failed.")
    elif settings.slice:
        folder, section, left = join_run(settings.dir, wanted, hosts, store)
    else:
        folder, section, left = start_run(settings.dir, wanted, hosts, store)
    expect_hosts(folder, section, left)
    if store:
        # If this job dies, the bucket still says which hosts it owed.
        sync.push(store, folder, map(folder.host_path, left))
    in_inventory = action.task_vars["hostvars"].raw_get(action.host_name)
    Invocation.current().with_playbook_settings(action.task_vars, in_inventory, action.inventory_sources).save(folder)
    keep_copy(folder, accepted)
    run.path, run.section, run.resumed = str(folder.path), section, settings.resume


def run_section(*, run_id: str, kind: str, profile: str | None, labels: Mapping[Any, Any]) -> Run:
    """The `run` section for a run that starts now. Its id may be empty."""
    return {
        "id": check_run_id(run_id) if run_id else "",
        "started": datetime.now(timezone.utc).strftime(_STARTED),
        "kind": kind,
        "profile": profile,
        "tool_version": version(),
        "labels": _as_text(labels),
    }


def start_run(results_dir: str, run: Run, hosts: Sequence[str], store: Store | None) -> Opened:
    """Starts a run under its id, or else under its time."""
    if run["id"]:
        return _start_as_one_of([run["id"]], results_dir, run, hosts, store)
    return _start_as_one_of(_numbered(run["started"].replace(":", "-")), results_dir, run, hosts, store)


def _numbered(name: str) -> list[str]:
    """The name, and those to try if it is taken."""
    return [name, *(f"{name}-{number}" for number in range(2, 100))]


def _start_as_one_of(
    names: Sequence[str], results_dir: str, run: Run, hosts: Sequence[str], store: Store | None
) -> Opened:
    for name in names:
        folder = RunFolder(results_path(results_dir) / name)
        named: Run = {**run, "id": name}
        if not os.path.exists(folder.path / "hosts") and not _held_in_bucket(store, named) and _make(folder):
            return Opened(folder, named, list(hosts))
    raise FleetclockError(
        f"The run {name} exists already in {store.url + ' or ' if store else ''}{folder.path.parent}, and is never "
        "overwritten. Choose another timer_results_run_id, or set timer_results_resume to finish it."
    )


def join_run(results_dir: str, run: Run, hosts: Sequence[str], store: Store | None) -> Opened:
    """Adds a slice. Whichever slice comes first starts the run."""
    _check_divisible(run, "timer_results_slice")
    folder = RunFolder(results_path(results_dir) / run["id"])
    run = {**run, "started": _start_in_name(run["id"]) or run["started"]}
    earlier = _held_in_bucket(store, run)
    if not _make(folder):
        earlier = earlier or _awaited_run(folder)
    _check_alike(earlier or run, run)
    stored = store.objects(folder.id) if store else {}
    for name in hosts:
        if folder.host_path(name).exists() or f"hosts/{folder.host_path(name).name}" in stored:
            raise FleetclockError(
                f"The run {folder.id} has {name} already, and it is never overwritten. Give each slice other hosts, "
                "or set timer_results_resume to finish this one."
            )
    return Opened(folder, earlier or run, list(hosts))


def resume_run(results_dir: str, run: Run, hosts: Sequence[str], store: Store | None) -> Opened:
    """Goes on with a run, for those of the hosts that it has not finished."""
    _check_divisible(run, "timer_results_resume")
    if store:
        sync.pull(store, RunFolder(results_path(results_dir) / run["id"]))
    folder = find_run(results_dir, run["id"])
    earlier = folder.run()
    if earlier is None:
        raise FleetclockError(f"No host file in {folder.path} is readable. Start a new run.")
    _check_alike(earlier, run)
    return Opened(folder, earlier, [name for name in hosts if not _finished(folder, name)])


def expect_hosts(folder: RunFolder, run: Run, names: Iterable[str]) -> None:
    """Marks the hosts as not reached, so that even a killed run accounts for them. Earlier figures stay."""
    for name in names:
        record = new_host_file(run, name)
        with suppress(DamagedFile):
            earlier = folder.read_host(name)
            record = earlier if earlier and earlier["measurements"] else record
        record["host"].update({"status": "failed", "error": NOT_REACHED, "pending": True})
        folder.write_host(record)


def _finished(folder: RunFolder, name: str) -> bool:
    """Whether the host has its results. A file of a newer release raises, so that it is never replaced."""
    try:
        record = folder.read_host(name)
    except DamagedFile:
        return False
    return record is not None and record["host"]["status"] == "ok"


def _held_in_bucket(store: Store | None, run: Run) -> Run | None:
    return sync.claim(store, run, os.urandom(8).hex()) if store else None


def _make(folder: RunFolder) -> bool:
    """Makes the folder, unless it is there. mkdir is atomic, so of two runs that want one name, one gets it."""
    try:
        (folder.path / "hosts").mkdir(parents=True)
    except OSError as error:
        if os.path.isdir(folder.path / "hosts"):
            return False
        raise FleetclockError(
            f"Cannot make the run folder {folder.path}: {error.strerror}. Set timer_results_dir to a writable folder."
        ) from error
    return True


def _awaited_run(folder: RunFolder) -> Run | None:
    """Reads the run section. The slice that made the folder writes its first file a moment later."""
    deadline = time.monotonic() + 5
    while (run := folder.run()) is None and time.monotonic() < deadline:
        time.sleep(0.05)
    return run


def _start_in_name(run_id: str) -> str | None:
    """The time that an id spells, by which slices agree that share neither a folder nor a bucket."""
    try:
        return datetime.strptime(run_id, _DEFAULT_ID).strftime(_STARTED)
    except ValueError:
        return None


def _check_divisible(run: Run, variable: str) -> None:
    if run["kind"] not in _DIVISIBLE_KINDS:
        raise FleetclockError(f"{variable} works with {' and '.join(_DIVISIBLE_KINDS)}. Unset it for {run['kind']}.")
    if not run["id"]:
        raise FleetclockError(f"{variable} needs the run's name. Set timer_results_run_id.")


def _check_alike(earlier: Run, run: Run) -> None:
    made_by, wanted = ((section.get("kind", "benchmark"), section.get("profile")) for section in (earlier, run))
    # An audit measures nothing, though earlier releases may have noted a profile.
    if made_by != wanted and not made_by[0] == wanted[0] == "audit":
        raise FleetclockError(
            f"The run {run['id']} was started by {made_by[0]} with the profile {made_by[1]}, and this is {wanted[0]} "
            f"with {wanted[1]}. Use the playbook and the timer_bench_profile that started it."
        )


def _as_text(labels: Mapping[Any, Any]) -> dict[str, object]:
    if len(labels) > MAX_LABELS:
        raise FleetclockError(f"timer_results_labels has {len(labels)} labels, and the limit is {MAX_LABELS}.")
    for name, value in labels.items():
        if isinstance(value, (Mapping, list)) or not str(name) or len(f"{name}{value}") > MAX_LABEL_CHARACTERS:
            raise FleetclockError(
                f"The label {str(name)[:40]!r} in timer_results_labels needs a name and one plain value, "
                f"together of at most {MAX_LABEL_CHARACTERS} characters."
            )
    return {str(name): "" if value is None else str(value) for name, value in labels.items()}
