"""The host file's JSON Schema, from its types."""

from __future__ import annotations

import inspect
import json
from typing import Any, get_args, get_origin, is_typeddict

from plugins.module_utils.records.host_file import HostFile
from plugins.module_utils.records.notes import ALWAYS
from plugins.plugin_utils.runs.shapes import Field, fields_of, without_null

Schema = dict[str, Any]
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}


def render() -> str:
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fleetclock host file"}
    return json.dumps({**heading, **_of_type(HostFile, nullable=False)}, indent=2) + "\n"


def _of_type(hint: Any, nullable: bool) -> Schema:
    if hint is object:
        return {}
    name = _TYPES[dict if is_typeddict(hint) else get_origin(hint) or hint]
    schema: Schema = {"type": [name, "null"] if nullable else name}
    if is_typeddict(hint):
        fields = fields_of(hint)
        schema["description"] = inspect.cleandoc(hint.__doc__ or "")
        schema["required"] = [name for name, field in fields.items() if field.needed or ALWAYS in field.notes]
        schema["properties"] = {name: _of_field(field) for name, field in fields.items()}
    elif get_origin(hint) and get_args(hint)[-1] is not object:
        schema["items" if name == "array" else "additionalProperties"] = _of_type(*without_null(get_args(hint)[-1]))
    return {keyword: value for keyword, value in schema.items() if value}


def _of_field(field: Field) -> Schema:
    schema = _of_type(field.type, field.nullable)
    for note in field.notes:
        if isinstance(note, str):
            schema["description"] = f"{schema.get('description', '')} {note}".strip()
        elif isinstance(note, dict):
            schema.update(note)
    return schema
