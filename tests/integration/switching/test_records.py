"""What a tune or a revert leaves to attach to a ticket."""

import re
import socket
from operator import itemgetter
from pathlib import Path

from tests.support.fake_hosts import REBOOT, paste, printed, said
from tests.support.runs import host_files


def changes(result):
    (folder,) = re.findall(r"^Record: (.*)", result.stdout, re.MULTILINE)
    return {name: record["change"] for name, record in host_files(Path(folder)).items()}


def test_the_run_ends_with_who_was_changed_and_a_command_that_takes_it_back(fleet):
    moved = fleet.add("moved", **REBOOT)
    fleet.add("done", clocksource_name="tsc", clocksource_persist="none")
    fleet.add("graviton", offered="arch_sys_counter", clocksource_name="auto")
    found = moved.files()

    tuned = fleet.run("tune")

    assert tuned.returncode == 0, tuned.stdout
    assert re.search(r"moved +changed +tsc +hpet +[\d,]+ to [\d,]+ ns +1 s +trial.*/boot/grub/grub.cfg", tuned.stdout)
    assert "Left alone, graviton: " in tuned.stdout
    summary = itemgetter("before", "after", "persist", "outcome")
    assert {name: list(summary(change)) for name, change in changes(tuned).items()} == {
        "moved": ["tsc", "hpet", "cmdline", "changed"],
        "done": ["tsc", "tsc", "none", "unchanged"],
        "graviton": ["arch_sys_counter", "arch_sys_counter", "cmdline", "left_alone"],
    }

    go_back = printed(tuned, "To go back")
    assert re.search(r"revert.yml --limit @\S+/todo/changed.txt$", go_back)
    assert (paste(f"{go_back} --check --diff").returncode, moved.source) == (0, "hpet")
    reverted = paste(go_back)

    assert (reverted.returncode, moved.source, moved.files()) == (0, "tsc", found), reverted.stdout
    assert {name: (one["before"], one["after"]) for name, one in changes(reverted).items()} == {
        "moved": ("hpet", "tsc")
    }


def test_a_results_folder_that_cannot_be_made_does_not_stop_the_rollout(fleet, tmp_path):
    host = fleet.add("one")
    (tmp_path / "results").touch()
    result = fleet.run("tune", clocksource_name="hpet")
    assert (result.returncode, host.source) == (0, "hpet"), result.stdout
    assert "The rollout goes on, but its record is not complete" in said(result)


def test_an_influxdb_that_is_down_does_not_fail_the_rollout(fleet):
    host = fleet.add("one")
    with socket.socket() as nobody_listens:
        nobody_listens.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{nobody_listens.getsockname()[1]}"
        result = fleet.run("tune", clocksource_name="hpet", timer_results_influxdb_url=url)
    assert (result.returncode, host.source) == (0, "hpet"), result.stdout
    assert changes(result)["one"]["outcome"] == "changed"
    assert re.search(r"Cannot reach InfluxDB.*playbooks/publish.yml", said(result))
