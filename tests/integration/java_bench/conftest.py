import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.playbooks import ROOT


class Jar:
    def __init__(self, path):
        self.path = path

    def command(self, *arguments, java="java", launch=()):
        return [str(java), "-XX:-UsePerfData", *launch, "-jar", str(self.path), *map(str, arguments)]

    def run(self, *arguments, env=None, cwd=None, **how):
        return subprocess.run(
            self.command(*arguments, **how),
            env={**os.environ, **(env or {})},
            cwd=cwd,
            capture_output=True,
            text=True,
            timeout=280,
            check=False,
        )

    def results(self, *arguments, **how):
        """The JSON, with `rows` added: the measurements by benchmark and number of threads."""
        done = self.run("--json", *arguments, **how)
        assert done.returncode == 0, done.stderr
        (line,) = (line for line in done.stdout.splitlines() if line.startswith('{"measurements"'))
        results = json.loads(line)
        results["rows"] = {(row["benchmark"], row["threads"]): row for row in results["measurements"]}
        assert len(results["rows"]) == len(results["measurements"])
        return results


@pytest.fixture(scope="session")
def jar(tmp_path_factory):
    folder = tmp_path_factory.mktemp("java")
    subprocess.run(["make", "--silent", "-C", ROOT / "bench-src/java", f"BUILD={folder}"], check=True)
    return Jar(folder / "fleetclock-bench.jar")


@pytest.fixture(scope="session")
def probe(jar):
    source = Path(__file__).parent / "fleetclock/Probe.java"
    # The planner looks for the JNI library beside its class path.
    classes = jar.path.parent / "classes"
    subprocess.run(["javac", "-cp", classes, "-d", classes, source], check=True)

    def ask(*arguments):
        command = ["java", "-XX:-UsePerfData", "-cp", classes, "fleetclock.Probe", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, timeout=60))

    return ask
