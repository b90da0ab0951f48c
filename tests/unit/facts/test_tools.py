"""Installing a tool, against a PATH that holds only stand-ins."""

import os
import shutil

import pytest
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.tools import ToolMissing, find_tool

from tests.support.sshd import script


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    for real in ("env", "cp"):
        (tmp_path / real).symlink_to(shutil.which(real))
    monkeypatch.setenv("PATH", str(tmp_path))

    def add(name, body):
        script(tmp_path / name, body)

    add("apt-get", f'echo "$*" >>{tmp_path}/calls; [ "$1" = update ] || cp "$0" {tmp_path}/javac')
    return add


def test_nothing_is_installed_unasked(stand_in, tmp_path):
    with pytest.raises(ToolMissing, match="timer_bench_install_tools"):
        find_tool("javac", may_install=False)
    assert not (tmp_path / "calls").exists()


def test_root_installs_the_package(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert find_tool("javac", may_install=True) == str(tmp_path / "javac")
    assert (tmp_path / "calls").read_text().split()[-1] == "default-jdk-headless"


def test_without_root_or_sudo_the_reason_is_given(stand_in, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    stand_in("sudo", "exit 1")
    with pytest.raises(ToolMissing, match="needs root or sudo"):
        find_tool("javac", may_install=True)
    assert not (tmp_path / "calls").exists()
