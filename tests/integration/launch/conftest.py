import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.ec2 import running_moto


@pytest.fixture(scope="session")
def moto(tmp_path_factory):
    with running_moto(tmp_path_factory.mktemp("moto")) as cloud:
        yield cloud


@pytest.fixture
def kill_controller(tmp_path):
    """Kills every process that this test's commands have started, as a controller that is switched off would."""

    def kill():
        mark = f"FAKE_INSTANCES={tmp_path}/instances\0".encode()
        # Until none is left, since one may have been forking.
        while pids := _processes_with(mark):
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    return kill


def _processes_with(mark):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark in environment.read_bytes():
                found.append(int(environment.parent.name))
    return found


@pytest.fixture
def cloud(moto, tmp_path, kill_controller):
    moto.reset(tmp_path)
    yield moto
    kill_controller()
    assert moto.breaches == []
