"""index.html: every run of a results folder, and the trends across them."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence
from urllib.parse import quote

from ..runs.host_file import CHANGE_KINDS
from .digests import Digest
from .templating import render
from .trends import trends


def render_index(root: Path, digests: Sequence[Digest]) -> str:
    """`digests` are newest first."""
    reported = (one["id"] for one in digests if (root / one["id"] / "report.html").exists())
    found, left_out = trends(digests)
    return render(
        "index",
        runs=digests,
        newest=next((one for one in digests if one["kind"] not in CHANGE_KINDS), digests[0]),
        links={name: f"{quote(name, safe='', errors='surrogateescape')}/report.html" for name in reported},
        trends=found,
        left_out=left_out,
    )
