"""The host file's JSON Schema, from its types."""

from __future__ import annotations

import inspect
import json
from typing import Any, get_args, get_origin, is_typeddict

from plugins.module_utils.records.host_file import HostFile
from plugins.module_utils.records.notes import ALWAYS
from plugins.plugin_utils.runs.shapes import RecordField, fields_of, without_null

Schema = dict[str, Any]
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def render() -> str:
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fleetclock host file"}
    return json.dumps({**heading, **_of_type(HostFile)}, indent=2) + "\n"


def _of_type(declared: Any) -> Schema:
    if declared is object:
        return {}
    hint = without_null(declared)
    name = "object" if is_typeddict(hint) else _TYPES[get_origin(hint) or hint]
    schema: Schema = {"type": name}
    if hint != declared:
        schema["type"] = [name, "null"]
    if is_typeddict(hint):
        fields = fields_of(hint)
        schema["description"] = inspect.cleandoc(hint.__doc__ or "")
        schema["required"] = [name for name, field in fields.items() if field.needed or ALWAYS in field.notes]
        schema["properties"] = {name: _of_field(field) for name, field in fields.items()}
    elif get_origin(hint) is list:
        schema["items"] = _of_type(get_args(hint)[0])
    elif get_origin(hint) is dict:
        schema["additionalProperties"] = _of_type(get_args(hint)[1])
    return {keyword: value for keyword, value in schema.items() if value}


def _of_field(field: RecordField) -> Schema:
    schema = _of_type(field.type)
    for note in field.notes:
        if isinstance(note, str):
            schema["description"] = f"{schema.get('description', '')} {note}".strip()
        elif isinstance(note, dict):
            schema.update(note)
    return schema
