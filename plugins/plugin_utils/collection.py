"""Where the collection is, and which release it is."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]


@cache
def version() -> str:
    # Installing a collection replaces galaxy.yml with MANIFEST.json.
    manifest = ROOT / "MANIFEST.json"
    if manifest.exists():
        return str(json.loads(manifest.read_bytes())["collection_info"]["version"])
    return str(yaml.safe_load((ROOT / "galaxy.yml").read_bytes())["version"])
