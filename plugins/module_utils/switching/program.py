"""The program that a host's Python is given for each step of a change. The controller adds a call of main().

An Ansible module would do, but most of a step's CPU time would then go to loading Ansible's own library.
This file is all that Python reads, so it imports none of ours until main() has made them importable.
"""

from __future__ import annotations

import base64
import importlib
import json
import signal
import sys
import syslog
import zlib
from importlib.machinery import ModuleSpec
from types import ModuleType

PACKAGE = "fleetclock"


class _Importer:
    """Imports modules from their text, so that nothing is written to a disk that may be full."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in self._sources:
                return ModuleSpec(name, self, origin=path, is_package=path.endswith("/__init__.py"))  # type: ignore[arg-type]
        return None

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__file__ = vars(module)["__spec__"].origin
        exec(compile(self._sources[path], path, "exec", dont_inherit=True), vars(module))

    def get_data(self, path: str) -> bytes:
        return self._sources[path].encode()


def main(packed: str, request: str, marker: str) -> None:
    """Takes the step that `request` asks for, with the source files in `packed`. The answer follows the marker."""
    if sys.version_info < (3, 8):  # noqa: UP036
        raise SyntaxError("This Python is older than 3.8.")
    # A step must not end halfway because a connection has closed its session, and will send it again.
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)
    sys.meta_path.insert(0, _Importer(json.loads(zlib.decompress(base64.b64decode(packed)))))
    dispatch = importlib.import_module(f"{PACKAGE}.switching.dispatch")
    asked = json.loads(request)
    if not asked["step"].startswith("preflight"):
        syslog.openlog(PACKAGE)
        syslog.syslog(f"{asked['step']} {asked['options'].get('name', '')}")
    sys.stdout.write(f"\n{marker} {dispatch.answer(asked)}\n")
