"""Which settings are the run's, with one value for all of its hosts. Every other setting is each host's own."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple, TypeVar

from ...module_utils.influx.server import Server
from ..bucket.store import Store, store_from
from ..settings.values import setting_of

Variable = Callable[[str], object]


class Purpose(NamedTuple):
    """What a playbook does, which decides what it needs of its settings."""

    changes_hosts: bool = False
    measures: bool = False
    # It ends in a verdict on which a pipeline stops or goes on.
    judges: bool = False


class RunSettings(NamedTuple):
    """Where a run is kept and sent. Each field is the variable timer_results_<field>."""

    dir: str
    run_id: str
    labels: dict[object, object]
    resume: bool
    slice: bool
    acknowledgements: str
    s3_url: str
    s3_endpoint: str
    s3_runs: int
    must_publish: bool
    influxdb_url: str
    influxdb_bucket: str
    influxdb_org: str
    influxdb_token: str
    influxdb_username: str
    influxdb_password: str
    influxdb_ca_cert: str
    influxdb_validate_certs: bool
    influxdb_seconds: float

    def store(self) -> Store | None:
        return store_from(self.s3_url, self.s3_endpoint)

    def server(self) -> Server:
        return Server.from_arguments({name.removeprefix("influxdb_"): value for name, value in self._asdict().items()})


class GateSettings(NamedTuple):
    """How a run is judged. Each field is the variable timer_results_<field>."""

    baseline_run: str
    baseline_image: str
    strict: bool
    min_slowdown_percent: float
    bad_runs: int
    groups_only: bool


Group = TypeVar("Group", RunSettings, GateSettings)


def read(group: type[Group], variable: Variable) -> Group:
    """Reads them from any one host, since the check of the settings has found that all hosts agree."""
    values: list[Any] = [setting_of(f"timer_results_{name}", "this run", variable) for name in group._fields]
    return group(*values)


def names_of_whole_run(purpose: Purpose) -> list[str]:
    """The variables on which all hosts of such a run must agree."""
    names = [f"timer_results_{name}" for name in RunSettings._fields]
    if purpose.changes_hosts:
        names.append("clocksource_ledger_dir")
    if purpose.measures:
        names += ["timer_bench_profile", "timer_bench_cache_dir"]
    if purpose.judges:
        names += ["clocksource_incumbent_type", *(f"timer_results_{name}" for name in GateSettings._fields)]
    return names
