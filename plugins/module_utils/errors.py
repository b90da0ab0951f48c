"""The one error that reaches an operator as a message rather than a traceback."""

from __future__ import annotations


class FleetclockError(Exception):
    """Its text names the cause and the way forward."""
