"""Debian's Prometheus and node_exporter, on loopback."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import urllib3

from tests.support.fake_hosts import wait_until
from tests.support.playbooks import ROOT
from tests.support.sshd import free_port

RULES = ROOT / "dashboards/prometheus/rules.yml"


@dataclass
class Prometheus:
    url: str

    def api(self, path, **fields):
        answer = urllib3.request("GET", f"{self.url}/api/v1/{path}", fields=fields, timeout=60).json()
        assert answer["status"] == "success", answer
        return answer["data"]


def answers(url):
    try:
        return urllib3.request("GET", url, retries=False, timeout=10).status == 200
    except urllib3.exceptions.HTTPError:
        return False


@contextmanager
def serving(command, log, ready):
    """Yields the address and the process."""
    address = f"127.0.0.1:{free_port()}"
    with log.open("wb") as output:
        words = [*command, f"--web.listen-address={address}"]
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        wait_until(lambda: answers(f"http://{address}{ready}"))
        yield f"http://{address}", process
    finally:
        process.kill()
        process.wait()


@contextmanager
def running_prometheus(folder, configuration=None, series=None):
    """`series` is a past to start with: by series, its value at each time."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yml").write_text(json.dumps(configuration or {}))
    if series:
        lines = [f"{name} {value} {at}" for name in sorted(series) for at, value in series[name].items()]
        (folder / "past").write_text("\n".join([*lines, "# EOF\n"]))
        load = ["promtool", "tsdb", "create-blocks-from", "openmetrics", folder / "past", folder / "data"]
        subprocess.run(load, check=True, capture_output=True, timeout=120)
    options = [f"--config.file={folder}/config.yml", f"--storage.tsdb.path={folder}/data"]
    command = ["prometheus", *options, "--storage.tsdb.retention.time=100y"]
    with serving(command, folder / "log", "/-/ready") as (url, _process):
        yield Prometheus(url)
