"""Does to the built dashboards and alerts what Grafana does before and after InfluxDB answers."""

import json
import re
from dataclasses import dataclass
from datetime import timedelta

from tests.support.playbooks import ROOT

DASHBOARDS = {path.stem: json.loads(path.read_bytes()) for path in sorted(ROOT.glob("dashboards/json/*.json"))}
[_GROUP] = json.loads((ROOT / "dashboards/provisioning/alerting/fleetclock.json").read_bytes())["groups"]
ALERTS = {rule["uid"]: rule for rule in _GROUP["rules"]}
ALL = "$__all"


def queries_of(board):
    """Every query of a dashboard, by the title or name of what it feeds."""
    return [
        *((panel["title"], target["query"]) for panel in board["panels"] for target in panel["targets"]),
        *((f"${each['name']}", each["query"]) for each in board["templating"]["list"] if each["type"] == "query"),
        *((each["name"], each["target"]["query"]) for each in board["annotations"].get("list", [])),
    ]


def provisioned(text, environment=None):
    """A value of a provisioning file, after Grafana has replaced the environment variables in it."""
    pieces = text.split("$$")
    return "$".join(re.sub(r"\$(\w+)", lambda name: (environment or {}).get(name[1], ""), piece) for piece in pieces)


@dataclass
class Grafana:
    influxdb: object
    database: str
    now: object

    def open(self, name, **selection):
        return OpenDashboard(self, DASHBOARDS[name], selection)

    def firing(self, uid):
        """The value of each firing instance of an alert rule, by its host label."""
        query, reduce, threshold = ALERTS[uid]["data"]
        [condition] = threshold["model"]["conditions"]
        assert (reduce["model"]["expression"], reduce["model"]["reducer"]) == (query["refId"], "last")
        assert (threshold["model"]["expression"], condition["evaluator"]["type"]) == (reduce["refId"], "gt")
        assert ALERTS[uid]["condition"] == threshold["refId"]
        span = timedelta(seconds=query["relativeTimeRange"]["from"])
        values = {
            series.get("tags", {}).get("host"): series["values"][-1][1]
            for series in self.influxdb.series(self.with_time(query["model"]["query"], span), self.database)
        }
        return {host: value for host, value in values.items() if value > condition["evaluator"]["params"][0]}

    def with_time(self, query, span):
        start, end = (int(moment.timestamp() * 1000) for moment in (self.now - span, self.now))
        # For variables and annotations Grafana replaces only the first.
        query = query.replace("$timeFilter", f"time >= {start}ms and time <= {end}ms", 1)
        return query.replace("${__to}", str(end))


class OpenDashboard:
    def __init__(self, grafana, board, selection):
        self._grafana, self._board = grafana, board
        self._span = timedelta(days=int(re.fullmatch(r"now-(\d+)d", board["time"]["from"])[1]))
        self._variables, self._values, self.options = {}, {}, {}
        # In order, since a variable's query may use those before it.
        for variable in board["templating"]["list"]:
            name = variable["name"]
            if variable["type"] == "query":
                rows = self.series(variable["query"])
                self.options[name] = sorted({values[1] for series in rows for values in series["values"]})
            self._variables[name] = variable
            self._values[name] = selection.get(name) or variable.get("current", {}).get("value")
            self._values[name] = self._values[name] or next(iter(self.options[name]), "")

    def expand(self, query):
        return re.sub(r"\$\{(\w+)(?::(\w+))?\}", self._format, self._grafana.with_time(query, self._span))

    def series(self, query):
        return self._grafana.influxdb.series(self.expand(query), self._grafana.database)

    def rows(self, title):
        """What a panel or an annotation receives, as Grafana lays it out in a table."""
        [query] = [query for name, query in queries_of(self._board) if name == title]
        rows = self._grafana.influxdb.rows(self.expand(query), self._grafana.database)
        return [{"Time": row.pop("time"), **row} for row in rows]

    def _format(self, reference):
        name, style = reference.groups()
        value = self._values[name]
        if value == ALL:
            return self._variables[name]["allValue"]
        if style is None:
            return value
        assert style == "regex"
        values = [value] if isinstance(value, str) else value
        escaped = [re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", each) for each in values]
        return escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"
