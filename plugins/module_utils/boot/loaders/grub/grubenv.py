"""GRUB's environment block: lines of name=value, padded with '#' to a size that must not change."""

from __future__ import annotations

import re

from ...files.root import encode
from ...files.sites import Site, plain_site
from ...refusal import Refusal

HEADER = "# GRUB Environment Block\n"
_SETTING = re.compile(r"^([^#=\n][^=\n]*)=((?:[^\\\n]|\\.)*)\n", re.MULTILINE | re.DOTALL)


def is_valid(text: str | None) -> bool:
    return text is not None and text.startswith(HEADER)


def variables(text: str | None) -> dict[str, str]:
    settings = _SETTING.findall(text or "") if is_valid(text) else []
    return {name: re.sub(r"(?s)\\(.)", r"\1", value) for name, value in settings}


def sites(text: str) -> list[Site]:
    matches = _SETTING.finditer(text) if is_valid(text) else []
    return [plain_site("kernelopts", text, *match.span(2)) for match in matches if match[1] == "kernelopts"]


def with_variable(path: str, text: str, name: str, value: str | None) -> str:
    """Sets a plain value in its old place, or removes it."""
    line = "" if value is None else f"{name}={value}\n"
    end = text.rfind("\n") + 1
    start, end = next((match.span() for match in _SETTING.finditer(text) if match[1] == name), (end, end))
    return refit(path, text, text[:start] + line + text[end:])


def refit(path: str, original: str, edited: str) -> str:
    """Pads an edited block to the size of the original."""
    content = edited.rstrip("#")
    size = len(encode(original))
    spare = size - len(encode(content))
    if spare < 0:
        raise Refusal(
            f"{path} is full: the change needs {-spare} more than its {size} bytes. "
            "Remove what is not needed (grub2-editenv - unset NAME)."
        )
    return content + "#" * spare
