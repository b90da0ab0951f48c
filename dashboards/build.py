"""Builds the JSON that is committed. Each module in pages/ is a dashboard: it has a dashboard() function."""

from __future__ import annotations

import importlib
import json
import pkgutil
from pathlib import Path

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from . import alerts, live, watch_alerts

HERE = Path(__file__).parent
JSON_DIR = HERE / "json"
ALERT_FILE = HERE / "provisioning" / "alerting" / "fleetclock.json"


def built_files() -> dict[Path, str]:
    files: dict[Path, object] = {
        ALERT_FILE: {"apiVersion": 1, "groups": [alerts.for_grafana(), watch_alerts.for_grafana()]},
        HERE / "prometheus" / "rules.yml": watch_alerts.for_prometheus(),
        HERE / "prometheus" / "live.json": live.for_prometheus().uid("fleetclock-live-prometheus").build(),
    }
    for module in pkgutil.iter_modules([str(HERE / "pages")]):
        name = module.name.replace("_", "-")
        page = importlib.import_module(f"{__package__}.pages.{module.name}")
        files[JSON_DIR / f"{name}.json"] = page.dashboard().uid(f"fleetclock-{name}").build()
    return {path: (_as_yaml if path.suffix == ".yml" else _as_json)(content) for path, content in files.items()}


def main() -> None:
    files = built_files()
    for stale in set(JSON_DIR.glob("*.json")) - set(files):
        stale.unlink()
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")


class _IndentedLists(yaml.SafeDumper):
    """As yamllint wants them."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _as_yaml(content: object) -> str:
    return "# Written by `make dashboards`.\n" + str(
        yaml.dump(content, Dumper=_IndentedLists, sort_keys=False, width=100, explicit_start=True)
    )


def _as_json(content: object) -> str:
    return json.dumps(content, cls=JSONEncoder, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    main()
