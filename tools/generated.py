"""Writes the files that are made from others. A test fails while one is out of date."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from . import finding_reference, host_file_schema, loader_list, variable_reference, watch_rules

ROOT = Path(__file__).resolve().parents[1]
FILES: dict[str, Callable[[], str]] = {
    "bench-src/c/watch/rules.h": watch_rules.render,
    "docs/findings.md": finding_reference.render,
    "docs/variables.md": variable_reference.render,
    "plugins/module_utils/boot/loaders/known.py": loader_list.render,
    "plugins/plugin_utils/runs/host_file.schema.json": host_file_schema.render,
}

if __name__ == "__main__":
    for name, render in FILES.items():
        (ROOT / name).write_text(render())
