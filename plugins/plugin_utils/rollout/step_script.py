"""The shell script that has a host's Python take one step, and the reading of its answer."""

from __future__ import annotations

import base64
import json
import os
import re
import shlex
import zlib
from pathlib import Path
from typing import NamedTuple, Sequence

from ...module_utils.switching import program
from ...module_utils.switching.answers import StepRequest
from ...module_utils.system.atomic import replace_file
from ..collection import ROOT

_SOURCES = ROOT / "plugins/module_utils"
# No step uses these.
_LEFT_OUT = ("influx", "profiling", "images.py")
_SCRIPT = """\
python={last}
for name in {others}; do command -v "$name" >/dev/null && {{ python=$name; break; }}; done
$python -I - <<'{marker}'
{program}
main({packed!r}, {request!r}, {marker!r})
{marker}
echo "{marker}-status $?"
"""


class Printed(NamedTuple):
    """`answer` is None if the program gave none. `status` is Python's, or None if the shell did not get that far."""

    answer: str | None
    status: int | None
    rest: str


def step_script(request: StepRequest, pythons: Sequence[str], cache: Path) -> bytes:
    """The first of `pythons` that the host has is used. The last may have arguments."""
    *others, last = pythons
    return _SCRIPT.format(
        last=shlex.quote(last),
        others=shlex.join(others),
        marker=_marker(request),
        program=(_SOURCES / "switching/program.py").read_text(),
        packed=_packed_sources(cache),
        request=json.dumps(request),
    ).encode()


def read_printed(request: StepRequest, output: str) -> Printed:
    lines = re.compile(rf"{_marker(request)}(-status)? (.*)")
    found = dict(lines.findall(output))
    status = found.get("-status", "").strip()
    return Printed(found.get(""), int(status) if status else None, lines.sub("", output).strip())


def _marker(request: StepRequest) -> str:
    return f"fleetclock-{request['call']}"


def _packed_sources(cache: Path) -> str:
    """Made once for all workers."""
    path = cache / "step-sources"
    if not path.exists():
        sources = {f"{program.PACKAGE}/__init__.py": ""}
        for file in _SOURCES.rglob("*.py"):
            name = file.relative_to(_SOURCES)
            if name.parts[0] not in _LEFT_OUT:
                sources[f"{program.PACKAGE}/{name}"] = file.read_text(encoding="utf-8")
        packed = base64.b64encode(zlib.compress(json.dumps(sources).encode()))
        replace_file(path, packed, draft=path.with_suffix(f".{os.getpid()}"), sync=False)
    return path.read_text()
