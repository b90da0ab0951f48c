"""Checks the CPU's counter before a host is moved to it, with the C benchmark that the controller sends."""

from __future__ import annotations

import base64
import tempfile
from pathlib import Path

from ..errors import FleetclockError
from ..facts.bench_output import parse_output
from ..system.process import run_program
from .answers import CounterCheck
from .system import System

_SECONDS = 60
UNCHECKED = "unchecked"


def check_counter(_system: System, *, program: str, max_workers: int) -> CounterCheck:
    """The program is not kept, so that check mode leaves nothing behind."""
    cap = ["--max-workers", str(max_workers)] if max_workers else []
    try:
        with tempfile.TemporaryDirectory(prefix="fleetclock-") as folder:
            path = Path(folder, "fleetclock-bench")
            path.write_bytes(base64.b64decode(program))
            path.chmod(0o700)
            name = f"the checking program in {path.parent.parent}"
            found = parse_output(name, run_program([path, "--counter", "--json", *cap], seconds=_SECONDS, name=name))
    except (FleetclockError, OSError) as error:
        return {"verdict": UNCHECKED, "summary": str(error)}
    if "counter" not in found:
        return {"verdict": UNCHECKED, "summary": "; ".join(skip["reason"] for skip in found["skipped"])}
    return {"verdict": found["counter"]["verdict"], "summary": found["counter"]["summary"]}
