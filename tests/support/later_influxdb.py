"""Stand-ins for InfluxDB 2 and 3 Core, for `scripted_server`. They answer as the source of 2.9 and 3.0 to 3.10 does."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

import urllib3

from tests.support.influxdb import InfluxDB

TOKEN = "t0ken"
DAY = 86400
_NOT_FOUND = (404, "not found")


@dataclass
class InfluxDB2:
    """It has the organization `ops`, and room for one bucket."""

    may_read_org: bool = True
    rule: dict | None = None

    def answer(self, request):
        if request.path == "/ping":
            return 204, "", {"X-Influxdb-Version": "v2.9.1"}
        if request.headers.get("Authorization") != f"Token {TOKEN}":
            return 401, {"code": "unauthorized", "message": "unauthorized access"}
        route = request.method, request.path
        if route == ("GET", "/api/v2/orgs") and request.query["org"] == "ops":
            return 200, {"orgs": [{"id": "0a"}] if self.may_read_org else []}
        if route == ("GET", "/api/v2/buckets") and self.rule:
            return 200, {"buckets": [{"id": "0b", "retentionRules": [self.rule]}]}
        if route == ("POST", "/api/v2/buckets") and json.loads(request.body)["orgID"] == "0a":
            return self._keep(request, {"shardGroupDurationSeconds": 7 * DAY})
        if route == ("PATCH", "/api/v2/buckets/0b"):
            return self._keep(request, self.rule)
        return 404, {"code": "not found", "message": "not found"}

    def _keep(self, request, before):
        [asked] = json.loads(request.body)["retentionRules"]
        rule = {**before, **asked}
        if 0 < rule["everySeconds"] < rule["shardGroupDurationSeconds"]:
            return 422, {"code": "unprocessable entity", "message": "shard-group duration must also be updated"}
        self.rule = rule
        return 200, {"id": "0b"}


@dataclass
class InfluxDB3:
    """What it does not refuse is stored in a real 1.x, which also runs its queries."""

    minor: int
    store: InfluxDB | None = None
    file_limit: int = 432
    # A line that has this in it is refused.
    text_in_a_float: str | None = None
    days_kept: dict = field(default_factory=lambda: {"_internal": 7})
    # A file for each table and millisecond that has points.
    files: set = field(default_factory=set)

    def answer(self, request):
        if request.headers.get("Authorization") != f"Token {TOKEN}":
            return 401, {"error": "the request was not authenticated"}
        if request.path == "/ping":
            version = f"3.{self.minor}.0"
            return 200, {"version": version}, {"X-Influxdb-Version": version} if self.minor else {}
        if request.path in ("/write", "/api/v2/write", "/api/v3/write_lp"):
            return self._write(request)
        if request.path == "/query":
            return self._query(request)
        if request.path == "/api/v3/configure/database":
            return self._configure(request)
        if request.path == "/api/v3/query_sql" and request.query["db"] == "_internal" and self.minor >= 2:
            return 200, list(self._databases())
        return _NOT_FOUND

    def _configure(self, request):
        if request.method == "GET":
            return 200, [{"iox::database": name} for name in self.days_kept]
        body = json.loads(request.body)
        exists = body["db"] in self.days_kept
        if request.method == "POST" and exists:
            return 409, "attempted to create a resource that already exists"
        if request.method == "PUT" and not (exists and self.minor >= 2):
            return _NOT_FOUND
        period = body.get("retention_period") if self.minor >= 2 else None
        self.days_kept[body["db"]] = period and int(period.removesuffix("d"))
        return (200,)

    def _databases(self):
        for name, days in self.days_kept.items():
            # A null is left out.
            period = {} if days is None else {"retention_period_ns": days * DAY * 10**9}
            yield {"database_name": name, **period}

    def _write(self, request):
        is_own_path = request.path == "/api/v3/write_lp"
        if request.query["precision"] != ("nanosecond" if is_own_path else "ns"):
            return 400, "serde error: unknown variant"
        lines = request.body.split("\n")
        good = [line for line in lines if not (self.text_in_a_float and self.text_in_a_float in line)]
        fault = {"error_message": "invalid column type for column, expected iox::column_type::field::float"}
        if good != lines and not (is_own_path and request.query.get("accept_partial") != "false"):
            return 400, self._whole_refusal(request.path, fault)
        database = request.query.get("db") or request.query["bucket"]
        stored = urllib3.request("POST", f"{self.store.url}/write?db={database}", body="\n".join(good).encode())
        assert stored.status == 204, stored.data
        self.files |= {(line.partition(",")[0], int(line.rpartition(" ")[2]) // 10**6) for line in good}
        if good != lines:
            return 400, {"error": "partial write of line protocol occurred", "data": [fault]}
        return (204,)

    def _whole_refusal(self, path, fault):
        if self.minor < 10:
            return {"error": "parsing failed for write_lp endpoint", "data": fault}
        if path == "/api/v2/write":
            cause = fault["error_message"]
            return {"code": "invalid", "message": f"write buffer error: line protocol parse failed: {cause}"}
        return {"error": "line protocol parsing error", "data": fault}

    def _query(self, request):
        form = {**request.query, **dict(parse_qsl(request.body))}
        if self.minor <= 6:
            form.pop("params", None)
        if self.minor <= 9:
            form["q"] = _without_what_precedes_a_boolean(form["q"])
        if self._files_read(form["q"]) > self.file_limit:
            error = "Query would exceed file limit. You can increase it with the `--query-file-limit` option"
            return (500, error) if self.minor <= 6 else (200, {"results": [{"statement_id": 0, "error": error}]})
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        reply = urllib3.request("POST", f"{self.store.url}/query", body=urlencode(form), headers=headers)
        return reply.status, reply.data.decode()

    def _files_read(self, statement):
        table = re.search(r"FROM (\w+)", statement)[1]
        first = max(map(int, re.findall(r"time >= (\d+)ms", statement)), default=0)
        end = min(map(int, re.findall(r"time < (\d+)ms", statement)), default=2**63)
        return sum(name == table and first <= moment < end for name, moment in self.files)


def _without_what_precedes_a_boolean(statement):
    """In splitting off the time range, the planner loses the other conditions before a bare `true` or `false`."""
    found = re.search(r"(?<=WHERE ).* AND (?=\S+ = (true|false))", statement)
    if not found:
        return statement
    times = re.findall(r"time \S+ \S+ AND ", found[0])
    return statement[: found.start()] + "".join(times) + statement[found.end() :]
