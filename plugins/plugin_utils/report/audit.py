"""An audit's findings in the terminal, since they are what it was run for."""

from __future__ import annotations

from ..text.printing import wrapped
from .advice import some_of
from .fleet import Fleet
from .verdict import shared_findings


def terminal_lines(fleet: Fleet) -> list[str]:
    lines = []
    for found, hosts in shared_findings(fleet) if fleet.run.get("kind") == "audit" else []:
        opening = f"{found['severity']} {found['id']} on {some_of(hosts)}: {found['message']}"
        if found["severity"] != "info":
            lines += wrapped(f"{opening} {found.get('evidence', '')}")
        elif found["id"] == "audit-incomplete" and found.get("fix"):
            lines += wrapped(f"{opening} {found['fix']}")
    return ["", *lines] if lines else []
