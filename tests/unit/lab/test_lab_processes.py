"""The life of a guest's process, with sleep standing in for QEMU."""

import subprocess
import time

import pytest

from lab.__main__ import main
from lab.emulator import Emulator
from lab.errors import LabError
from lab.guest import NO_OWNER, Guest

SLEEP = ["sleep", "60"]


@pytest.fixture
def emulator(tmp_path):
    yield Emulator(tmp_path)
    Emulator(tmp_path).stop()


def ends_soon(emulator):
    deadline = time.monotonic() + 20
    while emulator.running and time.monotonic() < deadline:
        time.sleep(0.02)
    return not emulator.running


def test_it_ends_when_its_owner_is_killed(emulator):
    with subprocess.Popen(SLEEP) as owner:
        emulator.start(SLEEP, owner.pid, lifetime=60)
        assert emulator.running
        owner.kill()
        assert ends_soon(emulator)


def test_it_ends_with_its_lifetime(emulator):
    emulator.start(SLEEP, NO_OWNER, lifetime=1)
    assert ends_soon(emulator)


def test_the_folder_is_enough_to_restart_and_stop_it(emulator, tmp_path):
    emulator.start(SLEEP, NO_OWNER, lifetime=60)
    Emulator(tmp_path).restart()
    assert emulator.running
    Emulator(tmp_path).stop()
    assert not emulator.running


def test_a_stale_record_never_ends_another_process(emulator, tmp_path):
    with subprocess.Popen(SLEEP, start_new_session=True) as stranger:
        (tmp_path / "running").write_text(str(stranger.pid))
        emulator.stop()
        stranger.kill()
        assert stranger.wait() == -9


def test_an_image_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(LabError, match=r"absent\.raw is not a file"):
        Guest("grub", tmp_path).start(image=tmp_path / "absent.raw")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reset", "../grub"], "no guest named '../grub'. Choose from: grub, uefi, xen."),
        (["ssh", "uefi", "true"], "Start it with `make lab GUESTS=uefi`."),
        (["power-cycle", "grub"], "never been started"),
        (["inventory"], "No guest is running"),
    ],
)
def test_the_command_line_explains_a_refusal(tmp_path, capsys, arguments, message):
    assert main(["--folder", str(tmp_path), *arguments]) == 1
    assert message in capsys.readouterr().err


def test_stopping_a_lab_that_never_ran_succeeds(tmp_path):
    assert main(["--folder", str(tmp_path / "lab"), "down"]) == 0
