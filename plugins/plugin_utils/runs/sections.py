"""Adding one program's results to those of a host."""

from __future__ import annotations

from typing import Any, Dict, Mapping, cast

from ...module_utils.records.host_file import Sections


def merge_sections(into: Sections, sections: Sections) -> None:
    """Adds sections to a host's: lists grow and maps gain keys. What is known already stays."""
    record = cast(Dict[str, Any], into)
    for name, section in sections.items():
        if isinstance(section, list):
            known = record.setdefault(name, [])
            known.extend([row for row in section if name == "measurements" or row not in known])
        elif isinstance(section, Mapping):
            known = record.setdefault(name, {})
            known.update({key: value for key, value in section.items() if known.get(key) is None})
