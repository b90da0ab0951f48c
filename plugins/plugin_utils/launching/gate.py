"""The rows of a launch's table: each candidate judged beside its incumbent."""

from __future__ import annotations

from typing import Iterator, Sequence

from ...module_utils.records.host_file import HostFile
from ..findings.acceptance import accepted_in, is_accepted
from ..findings.finding import rank
from ..qualifying.incumbent import Incumbent
from ..qualifying.outcome import TypeVerdict
from ..runs.measurement import headline
from ..runs.run_folder import RunFolder
from .plan import Plan


def judge_launch(folder: RunFolder, plan: Plan, stored: Incumbent | None, fail_on: str) -> list[TypeVerdict]:
    """`stored` is an incumbent from an earlier run, for a launch that starts none."""
    from ..qualifying.judge import judge_image

    records = {record["host"]["name"]: record for record in folder.hosts([])}
    hosts = {cell: [records[name] for name in names] for cell, names in plan.names.items()}
    rows = []
    for cell, old in plan.candidates.items():
        incumbent = stored
        if old:
            measured = [one for one in hosts[old] if one["host"]["status"] == "ok" and headline(one)]
            incumbent = Incumbent(f"{old.instance_type} with {old.image}", folder.id, measured)
        objections = list(_findings(folder, hosts[cell], fail_on))
        rows.append(judge_image(cell.image, cell.instance_type, hosts[cell], incumbent, objections))
    for cell in hosts:
        if cell not in plan.candidates:
            rows.append(_as_incumbent(judge_image(cell.image, cell.instance_type, hosts[cell], None), hosts[cell]))
    return rows


def _as_incumbent(row: TypeVerdict, hosts: Sequence[HostFile]) -> TypeVerdict:
    """An incumbent's faults stop nothing, since the candidate may be what mends them. Its absence does."""
    unfinished = [one["host"] for one in hosts if one["host"]["status"] != "ok"]
    errors = [host["error"] or f"{host['name']} did not finish." for host in unfinished]
    verdict = "untested" if errors else "incumbent"
    return {**row, "verdict": verdict, "in_service": True, "bake": None, "reasons": list(dict.fromkeys(errors))}


def _findings(folder: RunFolder, hosts: Sequence[HostFile], fail_on: str) -> Iterator[str]:
    """Those that timer_results_fail_on does not let through."""
    if fail_on == "never":
        return
    accepted = accepted_in(folder)
    for record in hosts:
        for found in record["findings"]:
            if rank(found["severity"]) >= rank(fail_on) and not is_accepted(found, record, accepted):
                yield f"{found['id']}: {found['message']}"
