"""Does to the built dashboards and alerts what Grafana does before and after InfluxDB answers."""

import json
import re
from dataclasses import dataclass, replace
from datetime import timedelta

from tests.support.playbooks import ROOT

DASHBOARDS = {path.stem: json.loads(path.read_bytes()) for path in sorted(ROOT.glob("dashboards/json/*.json"))}
_GROUPS = json.loads((ROOT / "dashboards/provisioning/alerting/fleetclock.json").read_bytes())["groups"]
ALERTS, WATCH_ALERTS = ({rule["uid"]: rule for rule in group["rules"]} for group in _GROUPS)
ALL = "$__all"


def queries_of(board):
    """Every query of a dashboard, by the title or name of what it feeds."""
    return [
        *((panel["title"], target["query"]) for panel in board["panels"] for target in panel["targets"]),
        *((f"${each['name']}", each["query"]) for each in board["templating"]["list"] if each["type"] == "query"),
        *((each["name"], each["target"]["query"]) for each in board["annotations"].get("list", [])),
    ]


def span_of(board):
    number, unit = re.fullmatch(r"now-(\d+)([dh])", board["time"]["from"]).groups()
    return timedelta(hours=int(number) * (24 if unit == "d" else 1))


def provisioned(text, environment=None):
    """A value of a provisioning file, after Grafana has replaced the environment variables in it."""
    pieces = text.split("$$")
    return "$".join(re.sub(r"\$(\w+)", lambda name: (environment or {}).get(name[1], ""), piece) for piece in pieces)


def _by_shared_labels(formula, results):
    """A series of the first operand meets that of each other whose labels are among its own, or else is dropped."""
    names, found = re.findall(r"\$(\w+)", formula), {}
    for labels in results[names[0]]:
        values = {name: value for name in names for theirs, value in results[name].items() if theirs <= labels}
        if len(values) == len(names):
            found[labels] = int(eval(formula.replace("$", "").replace("||", "or"), {}, values))
    return found


@dataclass
class Grafana:
    influxdb: object
    database: str
    now: object

    def open(self, name, **selection):
        return OpenDashboard(self, DASHBOARDS[name], selection)

    def firing(self, uid):
        """The value of each firing instance of an alert rule, by its host label."""
        rule, results = {**ALERTS, **WATCH_ALERTS}[uid], {}
        for step in rule["data"]:
            results[step["refId"]] = self._evaluate(step, results)
        return {dict(labels).get("host"): value for labels, value in results[rule["condition"]].items() if value}

    def _evaluate(self, step, results):
        """A value for each set of labels."""
        model = step["model"]
        if "query" in model:
            start, end = (timedelta(seconds=step["relativeTimeRange"][edge]) for edge in ("from", "to"))
            query = replace(self, now=self.now - end).with_time(model["query"], start - end)
            answer = self.influxdb.series(query, self.database)
            return {frozenset(series.get("tags", {}).items()): series["values"] for series in answer}
        if model["type"] == "math":
            return _by_shared_labels(model["expression"], results)
        if model["type"] == "reduce":
            assert model["reducer"] == "last"
            return {labels: values[-1][1] for labels, values in results[model["expression"]].items()}
        [condition] = model["conditions"]
        assert (model["type"], condition["evaluator"]["type"]) == ("threshold", "gt")
        [limit] = condition["evaluator"]["params"]
        return {labels: value for labels, value in results[model["expression"]].items() if value > limit}

    def with_time(self, query, span):
        start, end = (int(moment.timestamp() * 1000) for moment in (self.now - span, self.now))
        # For variables and annotations Grafana replaces only the first.
        query = query.replace("$timeFilter", f"time >= {start}ms and time <= {end}ms", 1)
        return query.replace("${__to}", str(end)).replace("$__interval", "2m")


class OpenDashboard:
    def __init__(self, grafana, board, selection):
        self._grafana, self.board = grafana, board
        self._span = span_of(board)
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
        [query] = [query for name, query in queries_of(self.board) if name == title]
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
