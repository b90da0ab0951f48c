"""Filters that make Grafana's provisioning files. Each is documented in the YAML file of its name."""

from __future__ import annotations

from typing import Any, Callable

from ..plugin_utils.publish.grafana import dashboard_provider_file, data_source_file


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"grafana_data_source": data_source_file, "grafana_dashboard_provider": dashboard_provider_file}
