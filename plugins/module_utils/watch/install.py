"""Carries out a plan for the check, and on a running host proves that the check works."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import PurePosixPath

from ..boot.files import writer
from ..boot.files.root import Root
from ..errors import FleetclockError
from ..system.process import ProgramFailed, run_program
from ..system.tree import Tree
from .plan import PROGRAM_IN_VAR, RECORD, SERVICE, TIMER, WatchPlan

_SECONDS = 90


def apply(root: Root, plan: WatchPlan) -> None:
    if not plan.changed:
        return
    reloads = root.live and plan.uses_systemd
    # If the connection has sent this step twice, the first copy may have removed files since this one planned.
    due = [change for change in plan.files.changes if change.after is not None or root.exists(change.path)]
    writer.check_writable(root, due)
    try:
        with writer.locked(root):
            _write(root, plan, stop=reloads)
    except OSError as error:
        raise FleetclockError(
            f"Cannot change {error.filename or 'a file'}: {error.strerror}. Repair the cause, and run again."
        ) from error
    writer.remove_empty_folders(root, plan.folders_to_remove)
    if plan.program == PROGRAM_IN_VAR and root.exists("/sys/fs/selinux/enforce"):
        # A new file has the label of /var, which systemd may not run.
        run_program(["restorecon", "-F", plan.program], seconds=_SECONDS)
    if reloads:
        _systemctl("daemon-reload")
        with suppress(ProgramFailed):
            _systemctl("reset-failed", SERVICE)


def _write(root: Root, plan: WatchPlan, *, stop: bool) -> None:
    program, record = root.resolve(plan.program), root.resolve(RECORD)
    for path in plan.files.leftovers:
        writer.remove(root, path)
    try:
        for change in plan.files.changes:
            mode = 0o755 if change.path == program else 0o644
            writer.stage(root, change, mode)
    except OSError:
        for change in plan.files.changes:
            writer.unstage(root, change)
        raise
    if stop:
        for name in (TIMER, SERVICE):
            with suppress(ProgramFailed):
                _systemctl("stop", name)
    for change in plan.files.changes:
        # Only the record says where the figures are, so they go before it changes.
        if change.path == record:
            _remove_traces(root, plan)
        writer.commit(root, change)
    _remove_traces(root, plan)
    for folder in plan.folders_to_make:
        if not root.exists(folder):
            writer.make_folder(root, folder)


def _remove_traces(root: Root, plan: WatchPlan) -> None:
    for path in plan.traces:
        writer.remove(root, path)


def is_stopped(plan: WatchPlan) -> bool:
    try:
        return plan.uses_systemd and _systemctl("is-active", TIMER).strip() != "active"
    except ProgramFailed:
        return True


def start(plan: WatchPlan, textfile_dir: str) -> None:
    """Runs one check in the way that all later ones will run."""
    if plan.uses_systemd:
        _systemctl("start", TIMER)
        with suppress(ProgramFailed):
            _systemctl("start", SERVICE)
            return
    # After the unit has failed, this says why: its own words may not have reached the journal yet.
    try:
        run_program([plan.program, "--textfile-dir", textfile_dir], seconds=_SECONDS, name="its check")
    except ProgramFailed as error:
        raise FleetclockError(f"The watch is installed, but {error}") from error
    if plan.uses_systemd:
        raise FleetclockError(
            f"The watch is installed, but its check fails inside its unit. See journalctl -u {SERVICE}."
        )


def other_folders_read(tree: Tree, textfile_dir: str) -> list[str]:
    """A warning for each running node_exporter that will not see the figures."""
    warnings = set()
    for line in map(tree.text, tree.glob("/proc/[0-9]*/cmdline")):
        name = os.path.basename(line.partition("\0")[0])
        if name not in ("node_exporter", "prometheus-node-exporter"):
            continue
        folders = re.findall(r"\0--?collector\.textfile\.directory[=\0]([^\0]+)", line)
        if not folders and name == "prometheus-node-exporter":
            # Debian's build has a default of its own, which is ours too.
            folders = ["/var/lib/prometheus/node-exporter"]
        if any(_covers(folder, textfile_dir) for folder in folders):
            continue
        fix = "Give it --collector.textfile.directory."
        if folders:
            matching = "a folder that matches " if re.search(r"[*?[]", folders[0]) else ""
            fix = f"Set timer_watch_textfile_dir to {matching}{folders[0]}."
        warnings.add(f"The running {name} does not read {textfile_dir}. {fix}")
    return sorted(warnings)


def _covers(pattern: str, folder: str) -> bool:
    """Whether node_exporter's flag names the folder: as a glob of Go's, or else as it stands."""
    real_pattern, real_folder = os.path.realpath(pattern), os.path.realpath(folder)
    glob = real_pattern.replace("[^", "[!")
    return real_pattern == real_folder or any(PurePosixPath(path).match(glob) for path in (folder, real_folder))


def _systemctl(*words: str) -> str:
    return run_program(["systemctl", *words], seconds=_SECONDS)
