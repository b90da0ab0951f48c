"""The audit's probe, in the builds that this run's hosts have needed so far."""

from __future__ import annotations

import os
from pathlib import Path

from ...module_utils.system.atomic import replace_file
from .c_program import build_probe
from .cache import BuildCache


class Probes:
    """Keeps the builds in `folder`, which a run's workers share. Asking the cache for each host would cost more."""

    def __init__(self, folder: Path, cache_dir: str) -> None:
        self._folder, self._cache_dir = folder, cache_dir

    def in_use(self) -> dict[str, bytes]:
        return {path.name.partition(".")[2]: path.read_bytes() for path in self._folder.glob("probe.*")}

    def get(self, build: str) -> bytes:
        program = build_probe(BuildCache(self._cache_dir), build).read_bytes()
        draft = self._folder / f"new-probe-{os.getpid()}"
        replace_file(self._folder / f"probe.{build}", program, draft=draft, mode=0o600, sync=False)
        return program
