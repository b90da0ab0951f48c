"""Stand-ins for the two programs that print one real run's output at once.

With them, many hosts fit on one machine, and what is left to time is fleetclock's own overhead.
"""

import os
import shlex
import shutil
import subprocess

from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import c_steps, java_steps
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.cache import BuildCache, seal
from ansible_collections.fleetclock.timers.plugins.plugin_utils.build.programs import build_programs
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.options import bench_options
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.trusted_paths import make_trusted_folder


def replaying(folder, profile):
    """Returns the variables of a run that uses the stand-ins, and the environment that its hosts need."""
    options = bench_options("localhost", {"timer_bench_profile": profile}.get)
    usual = BuildCache("~/.cache/fleetclock-build")
    programs = build_programs(usual, [options], may_install=False)
    copies = {}
    for name, program in programs.items():
        copies[name] = folder / "cache" / os.path.relpath(program["path"], usual.folder)
        make_trusted_folder(copies[name].parent, "timer_bench_cache_dir")
        shutil.copy(program["path"], copies[name])
    flags = ["--json", "--profile", profile]
    c_program = copies[c_steps.program_name(os.uname().machine)]
    _replace(c_program, [c_program, *flags], folder / "c.json")
    _replace(folder / "jvm/bin/java", ["java", "-jar", copies[java_steps.JAR], *flags], folder / "java.json")
    for copy in copies.values():
        seal(copy)
    return {"timer_bench_cache_dir": folder / "cache", "timer_bench_profile": profile}, {"JAVA_HOME": folder / "jvm"}


def _replace(program, command, recording):
    recording.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    # The same size, since each run checks the program's digest.
    size = program.stat().st_size if program.exists() else 0
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f"#!/bin/sh\nexec cat {shlex.quote(str(recording))}\n".ljust(size, "#"))
    program.chmod(0o755)
