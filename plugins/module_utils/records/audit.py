"""x"""

from __future__ import annotations

KERNEL_UPDATE, REGENERATION = "kernel-update", "regeneration"
TimeSync = dict
