"""An operator audits a mixed fleet, pastes the command with which that ends, and audits again."""

import csv
import re

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.actions import actions
from ansible_collections.fleetclock.timers.plugins.plugin_utils.report.loading import load_fleet
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.fake_hosts import ENVIRONMENT, QUICK, FakeFleet, FakeHost, said
from tests.support.mixed_fleet import kind_of, mixed_fleet
from tests.support.playbooks import run_in_clone, run_playbook


def lists(run):
    return {path.stem: path.read_text().split() for path in run.glob("todo/*")}


@pytest.mark.parametrize("each", [1, pytest.param(None, marks=pytest.mark.slow, id="300 hosts")])
def test_the_printed_command_mends_the_hosts_on_the_list(each, tmp_path):
    fleet, results = mixed_fleet(tmp_path, each), tmp_path / "results"
    names = sorted(path.name for path in tmp_path.glob("*-???"))
    hosts = {name: FakeHost(tmp_path / name) for name in names}
    belongs = {todo: [name for name in names if kind_of(name).todo == todo] for todo in ("tune", "investigate")}
    belongs |= {todo: [name for name in names if kind_of(name).todo == todo] for todo in ("optional", "unreachable")}

    def audit(run_id):
        variables = {"timer_results_dir": results, "timer_results_run_id": run_id}
        return run_playbook("audit", "-i", fleet.inventory, env=ENVIRONMENT, timeout=1800, **variables)

    def paste(command):
        return run_in_clone(["sh", "-c", command], env=ENVIRONMENT, timeout=1800)

    def states():
        return {name: (host.source, host.files()) for name, host in hosts.items()}

    first = audit("first")
    assert lists(results / "first") == belongs, first.stdout
    assert len(first.stdout.splitlines()) < 90 and "ok: [" not in first.stdout
    assert all(f"[{name}]: UNREACHABLE! No route to host" in first.stdout for name in belongs["unreachable"])
    for card, _gain in (one for ranked in actions(load_fleet(RunFolder(results / "first"))).values() for one in ranked):
        (kind,) = {kind_of(host.name) for host in card.hosts}
        assert kind.told in f"{card.cause} {card.fix}"
    with (results / "first/findings.csv").open(newline="") as stream:
        assert {row["host"]: row["todo"] or None for row in csv.DictReader(stream)} == {
            name: kind_of(name).todo for name in names
        }

    command, before = first.stdout.splitlines()[-1], states()
    assert re.search(r"tune.yml --limit @\S+/first/todo/tune.txt$", command)
    assert command.strip() in (results / "first/report.html").read_text()
    tuned = paste(command)
    assert tuned.returncode == 0, tuned.stdout
    after = states()
    assert [name for name in names if after[name] != before[name]] == belongs["tune"]

    again = paste(command)
    assert again.returncode == 0 and "changed=0" in again.stdout, again.stdout
    for name in belongs["tune"]:
        hosts[name].boot()
        assert hosts[name].source == "tsc"
    second = audit("second")
    assert lists(results / "second") == {todo: listed for todo, listed in belongs.items() if todo != "tune"}
    assert f"{len(belongs['tune'])} hosts no longer need attention" in said(second)

    assert paste(command.replace("/first/", "/second/")).returncode != 0
    assert states() == after


def test_the_printed_command_follows_the_inventory_and_takes_a_flag(tmp_path):
    fleet, accepted = FakeFleet(tmp_path), tmp_path / "accepted.yml"
    hosts = {
        "declared": fleet.add("declared", "tsc hpet acpi_pm", clocksource_name="acpi_pm", **QUICK),
        "pinned": fleet.add("pinned", "tsc hpet", clocksource_name="hpet", clocksource_persist="none", **QUICK),
        "accepted": fleet.add("accepted", "tsc hpet", **QUICK),
    }
    hosts["pinned"].source = hosts["accepted"].source = "hpet"
    accepted.write_text("- {finding: syscall-fallback, host: accepted, reason: Retired in March}")
    variables = {"timer_results_dir": tmp_path / "a, b", "timer_results_acknowledgements": accepted}
    audit = run_playbook("audit", "-i", fleet.inventory, env=ENVIRONMENT, **variables)
    command = audit.stdout.splitlines()[-1]
    assert f"timer_results_acknowledgements={accepted}" in command, audit.stdout

    def sources_after(line):
        done = run_in_clone(["sh", "-c", line], env=ENVIRONMENT)
        assert done.returncode == 0, done.stdout
        return [host.source for host in hosts.values()]

    assert sources_after(f"{command} --check --diff") == ["tsc", "hpet", "hpet"]
    assert sources_after(command) == ["acpi_pm", "hpet", "hpet"]
