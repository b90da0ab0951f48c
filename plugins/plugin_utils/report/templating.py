"""The templates, in which users' text stays text."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

import jinja2

from ...module_utils.records.measurement import is_single
from ..text import formats


def render(name: str, /, **variables: object) -> str:
    return _environment().get_template(f"{name}.html").render(**variables)


@lru_cache(maxsize=None)
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.ChainableUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update({function.__name__: function for function in formats.FILTERS})
    environment.tests["single"] = is_single
    return environment
