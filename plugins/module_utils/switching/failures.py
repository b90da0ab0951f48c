"""Failures of a step that the rollout treats in a way of their own. They reach the controller by name."""

from __future__ import annotations

from ..errors import FleetclockError


class SickBeforehand(FleetclockError):
    """The health command failed before anything was changed."""


class ProcessDied(FleetclockError):
    """A change of source killed a process. That stops even a revert."""


BY_NAME = {kind.__name__: kind for kind in (SickBeforehand, ProcessDied)}
