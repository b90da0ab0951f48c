"""Reading run folders back, held against the published schema."""

import json
from pathlib import Path

import jsonschema

from tests.support.playbooks import ROOT

VALIDATOR = jsonschema.Draft202012Validator(
    json.loads((ROOT / "plugins/plugin_utils/runs/host_file.schema.json").read_text())
)


def host_files(run_folder):
    """Each host's file, by the host's name."""
    records = [json.loads(path.read_text()) for path in (Path(run_folder) / "hosts").iterdir()]
    for record in records:
        VALIDATOR.validate(record)
        assert not [found for found in record["findings"] if found["id"] == "rule-failed"]
    return {record["host"]["name"]: record for record in records}


def run_folders(results):
    return sorted(path for path in Path(results).iterdir() if path.is_dir())
