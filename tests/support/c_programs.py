"""Builds and runs the C benchmark and the C programs that test it."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path

C_FOLDER = Path(__file__).resolve().parents[2] / "bench-src" / "c"
SOURCES = sorted((C_FOLDER / "src").glob("*.c"))
FLAGS = ["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", f"-I{C_FOLDER / 'include'}"]


def zig(arch=None):
    return [sys.executable, "-m", "ziglang", "cc", "-target", f"{arch or os.uname().machine}-linux-gnu.2.17"]


def compile_c(compiler, sources, output, *flags):
    subprocess.run([*compiler, *FLAGS, *sources, *flags, "-lm", "-o", output], check=True, timeout=300)
    return output


def run(*command, **environment):
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    return subprocess.run([*map(str, command)], capture_output=True, text=True, timeout=120, env=environment)


def output_of(*command, **environment):
    done = run(*command, **environment)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def measure(*command, profile="smoke", **environment):
    return json.loads(output_of(*command, "--json", "--profile", profile, **environment))


def solo_rows(results):
    """The single-thread measurements, by benchmark."""
    return {
        row["benchmark"]: row for row in results["measurements"] if (row["threads"], row["workers"]) == (1, "threads")
    }
