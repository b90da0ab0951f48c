"""The tool that makes a loader's menu from settings, as far as an edit has to know of it. It is never run."""

from __future__ import annotations

from ..files.plan import Draft

# Ends each line of ours in a file of settings.
MARK = " # added by fleetclock"


class Generator:
    """This one stands for a loader that has none. Settings can outlive their loader, so it may be gone."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def files(self) -> list[str]:
        """Its settings."""
        return []

    def marked_names(self) -> list[str]:
        """The sources that our own lines in them name, for when the journal is gone."""
        return []

    def take_back(self) -> None:
        """Drafts those lines away."""

    def tidy(self) -> None:
        """Drafts what keeps those lines safe from other tools, and changes no command line."""

    def is_due(self) -> bool:
        """Whether the next kernel update will run it, because /etc/kernel/cmdline is older than the settings."""
        return False

    def keep_due(self, due: bool) -> None:
        """Our edit must neither set off that run nor call off one that is due. This one writes."""
