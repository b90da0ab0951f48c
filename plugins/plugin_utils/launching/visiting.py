"""Runs Ansible on launched instances, as commands of their own.

In one play, nothing could terminate the instances once all had failed, nor take the lab's guests through it in turn.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Mapping

from ansible import constants

from ...module_utils.errors import FleetclockError
from ..collection import ROOT
from ..runs.run_folder import RunFolder
from . import expiry
from .provider import Variables

# Bare metal takes about this long to boot.
BOOT_SECONDS = 1200
_PAUSE_SECONDS, _ARM_SECONDS = 15, 420
_UNREACHABLE = 4
_QUOTED_CHARACTERS = 300
# A baked rule may not have picked the source yet, and a boot that is still going would disturb the figures.
_AWAIT_BOOT = "timeout 300 systemctl is-system-running --wait >/dev/null || true\n"


def arm(name: str, variables: Variables, proof: str, expires: int, work: Path) -> None:
    """Waits for SSH, and sets the expiry. User data does that too, but only where cloud-init works."""
    guard = f"{proof} || {{ echo 'Its address leads to another machine, which was not touched.'; exit 1; }}\n"
    script = guard + expiry.script(expires) + _AWAIT_BOOT
    inventory = _inventory(work / f"{name}.json", {name: {**variables, "expiry_script": script}})
    command = ["adhoc", "all", "-i", inventory, "--become", "-m", "raw", "-a", "sh -c {{ expiry_script | quote }}"]
    deadline, log = min(time.time() + BOOT_SECONDS, expires), work / f"{name}.log"
    while True:
        with log.open("w") as output:
            status = _ansible(command, output, _ARM_SECONDS)
        if status == 0:
            return
        # What comes before the host's result is Ansible's account of the task.
        result = log.read_text(errors="replace").rpartition(f"{name} | ")[2]
        said = " ".join(result.split())[-_QUOTED_CHARACTERS:]
        if status != _UNREACHABLE:
            raise FleetclockError(f"The expiry of {name} could not be set, so it was not used: {said}")
        if time.time() + _PAUSE_SECONDS > deadline:
            raise FleetclockError(
                f"{name} never answered SSH. Check that the image boots, the security groups, and ansible_user in "
                f"timer_launch_host_vars: {said}"
            )
        time.sleep(_PAUSE_SECONDS)


def qualify(hosts: Mapping[str, Variables], expires: int, work: Path, log: Path) -> RunFolder:
    """Runs the qualify playbook until it ends or the hosts expire, and returns its run, which may have no files."""
    own_folder = Path(tempfile.mkdtemp(dir=work))
    folder = RunFolder(own_folder / "results/qualify")
    own = {
        "clocksource_disposable": True,
        "clocksource_ledger_dir": str(own_folder / "ledger"),
        "timer_results_dir": str(folder.path.parent),
        "timer_results_run_id": folder.id,
    }
    inventory = _inventory(own_folder / "hosts.json", hosts)
    playbook = str(ROOT / "playbooks/qualify.yml")
    command = ["playbook", playbook, "-i", inventory, f"--forks={len(hosts)}", "-e", json.dumps(own)]
    with log.open("a") as output:
        _ansible(command, output, expires - time.time())
    return folder


def _inventory(path: Path, hosts: Mapping[str, Variables]) -> str:
    path.write_text(json.dumps({"all": {"hosts": hosts}}))
    return str(path)


def _ansible(words: list[str], output: IO[str], seconds: float) -> int:
    """Returns the exit status. The command stays in our process group, so Ctrl-C ends it too."""
    # The folder that holds ansible_collections/fleetclock/timers, with no link resolved.
    collections = [str(Path(__file__).parents[6]), *constants.COLLECTIONS_PATHS]
    environment = {
        **os.environ,
        "ANSIBLE_COLLECTIONS_PATH": os.pathsep.join(collections),
        "ANSIBLE_STDOUT_CALLBACK": "fleetclock.timers.quiet",
        "ANSIBLE_FORCE_COLOR": "false",
    }
    command = [sys.executable, "-m", "ansible", *words]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment) as process:
        try:
            return process.wait(max(seconds, 1))
        except subprocess.TimeoutExpired:
            print("It ran out of time, and was stopped.", file=output, flush=True)
            return _UNREACHABLE
        finally:
            # Unlike a kill, this lets Ansible end its workers.
            process.terminate()
