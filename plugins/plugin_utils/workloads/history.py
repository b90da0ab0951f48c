"""A host's earlier comparisons and profiles, and where a run keeps its stacks."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Iterable, Iterator, Sequence, TypedDict

from ...module_utils.errors import FleetclockError
from ...module_utils.records.host_file import HostFile
from ...module_utils.records.profile import EarlierProfile, Estimate
from ..runs.host_file import current_clocksource
from ..runs.run_folder import RunFolder, file_stem, list_runs
from .estimate import estimate, measured_gain, share_of

MAX_RUNS = {"compare": 200, "profile": 20}
_SAME_MACHINE = ("machine_id", "instance_type", "cpu_model")
_MAX_STACKS_BYTES = 8 * 1024 * 1024


class Earlier(TypedDict, total=False):
    """The paths of the runs that a play's profiles are held against, newest first."""

    compare: list[str]
    profile: list[str]
    # The operator named that profile, for all hosts or for some.
    named: bool
    by_name: dict[str, str]


def earlier_runs(results_dir: str) -> dict[str, list[RunFolder]]:
    """The newest runs of each kind that matters here, newest first."""
    try:
        kinds = [((run.run() or {}).get("kind"), run) for run in reversed(list_runs(results_dir))]
    except FleetclockError:
        kinds = []
    return {wanted: [run for kind, run in kinds if kind == wanted][:most] for wanted, most in MAX_RUNS.items()}


def newest_estimate(profiled: HostFile, comparisons: Iterable[RunFolder], source: str | None = None) -> Estimate | None:
    for _folder, compared in _records(profiled, comparisons):
        # A name outlives a resize or a rebuild, and the costs do not.
        facts = [(profiled["host"].get(name), compared["host"].get(name)) for name in _SAME_MACHINE]
        if all(ours == theirs for ours, theirs in facts if ours and theirs):
            found = estimate(profiled, compared, source)
            if found:
                return found
    return None


def find_before(record: HostFile, runs: Iterable[RunFolder], *, named: bool) -> tuple[RunFolder, HostFile] | None:
    """Finds the profile to compare with: the named one, or the newest of the same target on another clocksource."""
    for folder, earlier in _records(record, runs):
        same_target = earlier.get("profile", {}).get("target") == record["profile"]["target"]
        switched = current_clocksource(earlier) != current_clocksource(record)
        if share_of(earlier) is not None and (named or (same_target and switched)):
            return folder, earlier
    return None


def before_section(earlier: HostFile, record: HostFile, comparisons: Sequence[RunFolder]) -> EarlierProfile:
    profile = earlier["profile"]
    then, now = current_clocksource(earlier), current_clocksource(record)
    return {
        "run": earlier["run"]["id"],
        "clocksource": then,
        "target": profile.get("target"),
        "clock_cpu_share": profile.get("clock_cpu_share"),
        "ci_low": profile.get("ci_low"),
        "ci_high": profile.get("ci_high"),
        "cores": profile.get("cores"),
        "cores_regained": measured_gain(earlier, record),
        "estimate": newest_estimate(earlier, comparisons, now) if now and now != then else None,
    }


def stacks_path(folder: RunFolder, host: str, *, before: bool = False) -> Path:
    below = "stacks/before" if before else "stacks"
    return folder.path / below / f"{file_stem(host)}.folded"


def read_stacks(path: Path) -> str:
    """Reads a file of stacks. It is empty if there are none, since the figures stand without them."""
    try:
        with path.open("rb") as stream:
            return stream.read(_MAX_STACKS_BYTES).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _records(of: HostFile, runs: Iterable[RunFolder]) -> Iterator[tuple[RunFolder, HostFile]]:
    for folder in runs:
        record = None
        # An old run's damaged file must not cost the host its new profile.
        with contextlib.suppress(FleetclockError):
            record = folder.read_host(of["host"]["name"])
        if record and record["host"]["status"] == "ok":
            yield folder, record
