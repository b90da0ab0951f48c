"""Checks what the operator said about an image, for the actions that edit one."""

from __future__ import annotations

import os

from ...module_utils.errors import FleetclockError
from .values import checked


def image_folder(root: str | None, *, is_local: bool) -> str:
    if not root or not root.strip():
        raise FleetclockError(
            "clocksource_root is empty. Name the image's folder, or leave it unset to change the running system."
        )
    # Local modules start in the playbook's folder, not in the operator's.
    return os.path.abspath(os.path.expanduser(root)) if is_local else root


def image_method(persist: object) -> str:
    method = str(checked("clocksource_persist", persist))
    if method == "none":
        raise FleetclockError("An image has no running source, so clocksource_persist must be cmdline or unit.")
    return method
