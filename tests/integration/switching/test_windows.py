"""Planning a change window, stopping in one, and draining from the controller."""

import re
import signal
import subprocess
from pathlib import Path

from tests.support.fake_hosts import ENVIRONMENT, REBOOT, paste, printed, wait_until
from tests.support.playbooks import ROOT, environment, playbook_command
from tests.support.runs import host_files


def lists(fleet):
    return {path.stem: path.read_text().split() for path in fleet.folder.glob("results/*/todo/*.txt")}


def test_the_plan_names_every_host_and_its_command_stops_when_asked_and_goes_on(fleet):
    fleet.declare(clocksource_name="hpet")
    asks_to_stop = "while [ -e /wait ]; do sleep 0.1; done"
    hosts = [fleet.add("canary", clocksource_health_command=asks_to_stop), fleet.add("two"), fleet.add("three")]
    fleet.add("pinned", offered="tsc", clocksource_state="absent")

    checked = fleet.run("tune", "--check", "--diff")
    assert "--- before: two: /boot/grub/grub.cfg" in checked.stdout
    plan = Path(printed(checked, "Plan")).read_text()
    assert re.search(r"Estimated length: \d+ s.*canary.*\n    canary\n.*batch.*\n    two\n    three\n", plan, re.DOTALL)
    assert "already as asked.\n    pinned\n" in plan
    assert re.search(r"Changes on canary, two, three\n.*^\+.*quiet clocksource=hpet$", plan, re.DOTALL | re.MULTILINE)
    assert not list(fleet.folder.glob("results/*/hosts"))

    waiting = hosts[0].write("wait", "")
    command = re.search(r"To carry it out: (.*)", plan)[1]
    options = {"cwd": ROOT, "env": environment(**ENVIRONMENT), "stdin": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, shell=True, stdout=subprocess.PIPE, **options) as running:
        offer = next(line for line in running.stdout if line.startswith("To stop after"))
        wait_until(lambda: "changed" in lists(fleet))
        subprocess.run(offer.partition(": ")[2], shell=True, check=True)
        waiting.unlink()
        stopped = subprocess.CompletedProcess(command, None, running.stdout.read())
    assert (running.returncode, lists(fleet)) == (0, {"changed": ["canary"], "remaining": ["three", "two"]})

    second = paste(printed(stopped, "To go on"))
    assert (second.returncode, [host.source for host in hosts]) == (0, ["hpet"] * 3), second.stdout
    assert re.findall(r"^Turn (.*)", second.stdout, re.MULTILINE) == ["1/1 batch"]


def test_a_run_that_is_interrupted_leaves_its_record_and_its_way_back(fleet):
    fleet.add("first")
    second = fleet.add("second", clocksource_soak_seconds=600, clocksource_batch_max=1)
    fleet.add("third", clocksource_batch_max=1)
    fleet.declare(clocksource_name="hpet", clocksource_soak_seconds=1, clocksource_rollback_seconds=5)
    command = playbook_command("tune", "-i", fleet.inventory, timer_results_dir=fleet.folder / "results")
    with subprocess.Popen(command, cwd=ROOT, env=environment(**ENVIRONMENT), stdin=subprocess.DEVNULL) as running:
        wait_until(lambda: second.source == "hpet", 180)
        running.send_signal(signal.SIGINT)
    (run,) = fleet.folder.glob("results/*-tune")
    wait_until((run / "report.html").exists)
    assert lists(fleet) == {"changed": ["first", "second"], "remaining": ["third"], "investigate": ["second"]}
    assert "cut off" in host_files(run)["second"]["change"]["note"]
    assert "todo/changed.txt" in (run / "report.html").read_text()
    # Its soak ends as soon as the source is another.
    second.source = "tsc"


def test_drain_and_undrain_run_on_the_controller_with_the_name_as_data(fleet):
    name = "db1;$(id>oops)"
    host, log = fleet.add(name), fleet.folder / "log"
    note = f'echo "$FLEETCLOCK_HOST $(cat "$FLEETCLOCK_ADDRESS/events" 2>/dev/null)" >> {log}'
    commands = {"clocksource_drain_command": note, "clocksource_undrain_command": note}
    result = fleet.run("tune", **{**REBOOT, **commands}, clocksource_drain_on="controller")
    assert (result.returncode, host.mark) == (0, None), result.stdout
    assert log.read_text().splitlines() == [f"{name} ", f"{name} reboot"]
