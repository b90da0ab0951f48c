"""The watch's figures, as Telegraf brings them to InfluxDB."""

from __future__ import annotations

from ..live import for_influxdb as dashboard

__all__ = ["dashboard"]
