"""Builds the watch as one static file for each architecture: python -m tools.dist_watch FOLDER"""

from __future__ import annotations

import argparse
import hashlib
from pathlib import Path

from plugins.module_utils.errors import FleetclockError
from plugins.plugin_utils.build.c_program import build_standalone_watch
from plugins.plugin_utils.build.cache import BuildCache

# As container images name them.
_NAMES = {"x86_64": "watch-amd64", "aarch64": "watch-arm64"}


def write_programs(folder: Path, cache: BuildCache) -> None:
    """Writes the programs, and lists their digests for `sha256sum -c`."""
    folder.mkdir(parents=True, exist_ok=True)
    digests = []
    for architecture, name in _NAMES.items():
        program, path = build_standalone_watch(cache, architecture).read_bytes(), folder / name
        path.write_bytes(program)
        path.chmod(0o755)
        digests.append(f"{hashlib.sha256(program).hexdigest()}  {name}\n")
        print(path)
    (folder / "watch.sha256").write_text("".join(digests))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    try:
        write_programs(parser.parse_args().folder, BuildCache("~/.cache/fleetclock-build"))
    except (FleetclockError, OSError) as error:
        raise SystemExit(str(error)) from error
