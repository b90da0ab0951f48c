"""Builds and runs the C benchmark and the C programs that test it."""

from __future__ import annotations

import json
import os
import subprocess

from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench.c_steps import COMPILER_FLAGS
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.c_program import FOLDER as C_FOLDER
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.c_program import build_c, zig_cc
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache

SOURCES = sorted((C_FOLDER / "src").glob("*.c"))
STRICT = ["-Wall", "-Wextra", "-Werror"]


def zig(arch=None):
    return zig_cc(arch or os.uname().machine)


def shipped(cache_folder, arch=None):
    """The very file that the playbooks send to hosts."""
    return build_c(BuildCache(str(cache_folder)), arch or os.uname().machine)


def compile_c(compiler, sources, output, *flags):
    command = [*compiler, *COMPILER_FLAGS, *STRICT, *sources, *flags, "-lm", "-o", output]
    subprocess.run(command, check=True, timeout=300, cwd=C_FOLDER)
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
