"""The list of boot loaders, from their folder. A host cannot look there: it is sent only what is imported by name."""

import ast
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "plugins/module_utils/boot/loaders"
_FILE = '''"""Made by `make generated`. Ansible ships to a host only what is imported by name."""

from __future__ import annotations

{imports}

LOADERS: tuple[type[Loader], ...] = (
{names}
)
'''


def render() -> str:
    found = [
        (".".join(path.relative_to(FOLDER).with_suffix("").parts), node.name)
        for path in sorted(FOLDER.rglob("*.py"))
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and "Loader" in map(ast.unparse, node.bases)
    ]
    imports = (f"from .{module} import {name}" for module, name in sorted([("base", "Loader"), *found]))
    return _FILE.format(imports="\n".join(imports), names="\n".join(f"    {name}," for _module, name in found))
