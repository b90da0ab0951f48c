"""An inventory that fails to load stops the run. Having none does not."""

import subprocess

import pytest
import yaml

from tests.support.playbooks import BIN, ROOT, environment
from tests.support.runs import host_files
from tests.support.sshd import script
from tests.support.synthetic import fleet, write_run


def by_name(folder, playbook, *arguments):
    """As an installed collection runs: by name, in the user's folder, without our ansible.cfg."""
    finished = subprocess.run(
        [BIN / "ansible-playbook", f"fleetclock.timers.{playbook}", *arguments],
        cwd=folder,
        env=environment(ANSIBLE_COLLECTIONS_PATH=ROOT / ".collections"),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    return finished.returncode, " ".join((finished.stdout + finished.stderr).split())


def broken(folder):
    folder.mkdir(exist_ok=True)
    (folder / "cloud.yml").write_text("plugin: no.such.plugin\n")
    return folder / "cloud.yml"


def empty(folder):
    return script(folder / "empty", """echo '{"_meta": {"hostvars": {}}}'""")


@pytest.mark.parametrize(
    ("playbook", "source", "arguments"),
    [
        ("audit", broken, []),
        ("audit", empty, []),
        ("tune", broken, ["--limit", "databases"]),
        ("regressions", broken, ["--limit", "databases"]),
        ("monitoring", broken, []),
    ],
)
def test_an_inventory_that_gives_no_hosts_stops_the_run(tmp_path, playbook, source, arguments):
    status, output = by_name(tmp_path, playbook, "-i", source(tmp_path), *arguments)
    assert status != 0
    assert f"The inventory {source(tmp_path)} gave no hosts" in output
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("way", ["options", "folder"])
def test_one_failed_source_among_several_stops_the_run(inventory, tmp_path, way):
    failing = broken(tmp_path / "fleet")
    sound = inventory(one={}).rename(failing.with_name("hosts.json"))
    sources = ["-i", sound, "-i", failing] if way == "options" else ["-i", failing.parent]
    status, output = by_name(tmp_path, "benchmark", *sources)
    assert status != 0
    assert f"The inventory {failing} failed to load" in output
    assert not (tmp_path / "results").exists()


def test_a_playbook_that_needs_no_host_takes_an_empty_inventory_but_no_failed_one(tmp_path):
    run = write_run(tmp_path / "results", fleet(1))
    assert "failed to load" in by_name(tmp_path, "report", "-i", broken(tmp_path))[1]
    assert not (run / "report.html").exists()
    assert by_name(tmp_path, "report", "-i", empty(tmp_path))[0] == 0
    assert (run / "report.html").exists()


def test_with_no_inventory_the_host_is_the_controller(tmp_path):
    status, output = by_name(tmp_path, "audit", "-e", "timer_results_run_id=run")
    assert status == 0, output
    assert list(host_files(tmp_path / "results/run")) == ["localhost"]


def test_every_playbook_finds_its_hosts_the_same_way():
    plays = [play for path in ROOT.glob("playbooks/*.yml") for play in yaml.safe_load(path.read_text())]
    assert {play["hosts"].split("'")[1] for play in plays} == {"fleetclock.timers.targets"}
