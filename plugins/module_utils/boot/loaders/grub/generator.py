"""grub-mkconfig: its settings, and when a kernel update runs it."""

from __future__ import annotations

import os

from ...files import template
from ..generator import Generator
from . import settings

# Files that an installer writes in one go are not a change waiting to be synced.
_SAME_MOMENT_SECONDS = 60


class GrubGenerator(Generator):
    def files(self) -> list[str]:
        return settings.files(self.draft)

    def marked_names(self) -> list[str]:
        return settings.marked_names(self.draft)

    def take_back(self) -> None:
        settings.take_back(self.draft)

    def tidy(self) -> None:
        settings.indent(self.draft)

    def obstacle(self) -> str | None:
        return settings.obstacle(self.draft)

    def is_due(self) -> bool:
        """Red Hat's kernel-install regenerates the menu if the template is older than GRUB's settings."""
        return (self._lag() or 0) > _SAME_MOMENT_SECONDS

    def keep_due(self, due: bool) -> None:
        root, lag = self.draft.root, self._lag()
        if lag is not None and (not self.is_due() if due else lag > 0):
            moment = self._written(settings.MAIN) - due * 2 * _SAME_MOMENT_SECONDS * 10**9
            os.utime(root.outside(template.PATH), ns=(moment, moment))

    def _lag(self) -> float | None:
        if not all(map(self.draft.root.exists, (template.PATH, settings.MAIN))):
            return None
        return (self._written(settings.MAIN) - self._written(template.PATH)) / 1e9

    def _written(self, path: str) -> int:
        return self.draft.root.status(path).written_ns
