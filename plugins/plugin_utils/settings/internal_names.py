"""The variables that the roles set for themselves, read from their files so that no list can fall behind."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, Iterator

from ..collection import ROOT
from .specs import read_yaml

_NAMING_ONE = ("register", "loop_var", "index_var")
_NAMING_MANY = ("vars", "set_fact", "ansible.builtin.set_fact")


@lru_cache(maxsize=None)
def internal_names() -> frozenset[str]:
    names = {name for path in ROOT.glob("roles/*/vars/*.yml") for name in read_yaml(path) or ()}
    for pattern in ("roles/*/tasks/**/*.yml", "roles/*/handlers/*.yml", "playbooks/*.yml"):
        names.update(name for path in ROOT.glob(pattern) for name in _set_in(read_yaml(path)))
    return frozenset(names)


def _set_in(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for entry in node:
            yield from _set_in(entry)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in _NAMING_ONE:
                yield value
            elif key in _NAMING_MANY:
                yield from value
            else:
                yield from _set_in(value)
