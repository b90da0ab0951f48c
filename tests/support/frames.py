"""From a server's answer to the frames that a panel draws.

The first step, from answer to frames, is a model of Grafana's two data sources. The rest is its own library.
"""

import fcntl
import json
import re
import shutil
import subprocess
from typing import NamedTuple

from tests.support.grafana import span_of
from tests.support.playbooks import ROOT

FOLDER = ROOT / "tests/grafana_frames"
# Where no linter looks.
INSTALLED = ROOT / ".cache/grafana-frames"


class Field(NamedTuple):
    name: str
    type: str
    unit: str | None
    values: list
    texts: list


def drawn(panels_with_frames):
    """For each panel, its frames as lists of fields."""
    _install()
    request = json.dumps([{"panel": panel, "frames": frames} for panel, frames in panels_with_frames])
    command = ["env", f"NODE_PATH={INSTALLED}/node_modules", "node", FOLDER / "frames.js"]
    done = subprocess.run(command, input=request, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[-3000:]
    return [[[Field(**field) for field in frame] for frame in frames] for frames in json.loads(done.stdout)]


def _install():
    assert shutil.which("npm"), "This test needs Node.js 18 or newer, with npm."
    with (FOLDER / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        done = INSTALLED / "done"
        if not done.exists() or done.read_bytes() != (FOLDER / "package-lock.json").read_bytes():
            shutil.copytree(FOLDER, INSTALLED, dirs_exist_ok=True)
            subprocess.run(["npm", "ci"], cwd=INSTALLED, check=True, timeout=600)
            shutil.copy(FOLDER / "package-lock.json", done)


def _field(name, values, shown_as=None, **more):
    kinds = {bool: "boolean", str: "string"}
    kind = (
        "time"
        if name == "Time"
        else next((kinds.get(type(each), "number") for each in values if each is not None), "number")
    )
    return {
        "name": name,
        "type": kind,
        "values": values,
        "config": {"displayNameFromDS": shown_as} if shown_as else {},
        **more,
    }


def from_influxdb(board, panel):
    [target] = panel["targets"]
    answer = board.series(target["query"])
    if not answer:
        return []
    if target["resultFormat"] == "table":
        rows = [(each.get("tags", {}), values) for each in answer for values in each["values"]]
        fields = [
            _field("Time", [values[0] for _tags, values in rows]),
            *(_field(tag, [tags[tag] for tags, _values in rows], tag) for tag in sorted(rows[0][0])),
            *(
                _field(name, [values[at] for _tags, values in rows], name)
                for at, name in enumerate(answer[0]["columns"])
                if at
            ),
        ]
        return [{"name": answer[0]["name"], "refId": "A", "fields": fields}]
    return [_influx_series(each, at, target["alias"]) for each in answer for at in range(1, len(each["columns"]))]


def _influx_series(series, at, alias):
    tags, column = series.get("tags", {}), series["columns"][at]
    words = {"col": column, "m": series["name"], **{f"tag_{tag}": value for tag, value in tags.items()}}
    name = re.sub(r"\$(\w+)", lambda word: words.get(word[1], word[0]), alias) or f"{series['name']}.{column}"
    times, values = ([row[index] for row in series["values"]] for index in (0, at))
    return {"name": name, "refId": "A", "fields": [_field("Time", times), _field("Value", values, name, labels=tags)]}


def from_prometheus(server, board, panel, end, **selection):
    [target], seconds = panel["targets"], int(span_of(board).total_seconds())
    words = {each["name"]: each.get("allValue") for each in board["templating"]["list"]}
    words.update(selection, __range=f"{seconds}s")
    query = re.sub(r"\$(\w+)", lambda word: words[word[1]], target["expr"])
    if target.get("range"):
        answer = server.api("query_range", query=query, start=end - seconds, end=end, step=120)["result"]
    else:
        answer = [{**each, "values": [each["value"]]} for each in server.api("query", query=query, time=end)["result"]]
    if target.get("format") == "table" and answer:
        labels = sorted({label for each in answer for label in each["metric"]})
        fields = [
            _field("Time", [end * 1000] * len(answer)),
            *(_field(label, [each["metric"].get(label, "") for each in answer]) for label in labels),
            _field("Value", [float(each["value"][1]) for each in answer]),
        ]
        return [{"refId": "A", "fields": fields}]
    return [_prometheus_series(each, target.get("legendFormat", "")) for each in answer]


def _prometheus_series(series, legend):
    name = re.sub(r"\{\{(\w+)\}\}", lambda label: series["metric"][label[1]], legend)
    times, values = [at * 1000 for at, _ in series["values"]], [float(value) for _, value in series["values"]]
    return {"refId": "A", "fields": [_field("Time", times), _field("Value", values, name, labels=series["metric"])]}


def table(frames):
    """The heading, and the rows as they are shown."""
    [fields] = frames
    return [field.name for field in fields], list(zip(*(field.texts for field in fields)))


def last_shown(frames):
    """By series, the last value that it has, as it is shown."""
    return {
        value.name: [text for text, number in zip(value.texts, value.values) if number is not None][-1]
        for _time, value in frames
    }
