"""Runs the programs that the lab is built on."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from .errors import LabError

SOURCES = Path(__file__).resolve().parent
INSTALL_HINT = "Install the lab's packages with `tools/install-packages lab/packages.txt lab/matrix-packages.txt`."


def search_path() -> str:
    """Debian keeps mke2fs and sfdisk off an ordinary user's PATH."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def find(name: str) -> str:
    path = shutil.which(name, path=search_path())
    if path is None:
        raise LabError(f"{name} is not installed. {INSTALL_HINT}")
    return path


def run(name: str, *arguments: str | Path, stdin: str = "", seconds: int = 300) -> str:
    """Returns the standard output."""
    # timeout asks before it kills, so mmdebstrap gets to unmount what it has mounted.
    result = subprocess.run(
        ["timeout", "--foreground", "--kill-after=30", str(seconds), find(name), *arguments],
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, "PATH": search_path()},
        check=False,
    )
    if result.returncode:
        outcome = f"did not finish in {seconds} s" if result.returncode == 124 else "failed"
        raise LabError(f"{name} {outcome}:\n{last_lines(result.stderr or result.stdout)}")
    return result.stdout


def last_lines(text: str, count: int = 25) -> str:
    return "\n".join(text.strip().splitlines()[-count:])
