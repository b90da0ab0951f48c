"""A host's shell hands over the same bytes as Python reads there, and whatever it returns stays data."""

import base64
import os
import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.audit import gather
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import Root
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.system.linux import require_linux
from ansible_collections.fleetclock.timers.plugins.module_utils.system.machine import LOCAL
from ansible_collections.fleetclock.timers.plugins.plugin_utils.bench import work_dir
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runtime.module_failure import python_advice
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell import audit as by_shell
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell import protocol
from ansible_collections.fleetclock.timers.plugins.plugin_utils.shell.machine import ShellMachine
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.boot_roots import EDITABLE, Link, build, build_running
from tests.support.machines import through_shell
from tests.support.own_shell import to_own_shell
from tests.support.sshd import script

SHELLS = {"dash": ["dash"], "bash": ["bash", "--posix"], "busybox": ["busybox", "sh"]}
each_shell = pytest.mark.parametrize("shell", SHELLS.values(), ids=SHELLS)


def sending_to(shell, **options):
    def send(text, _seconds):
        done = subprocess.run(shell, input=text, capture_output=True, timeout=60, **options)
        return done.stdout.decode(), done.stderr.decode(errors="replace")

    return send


def audit_by(folder, machine):
    return gather.gather(folder, machine, lambda: gather.Probe(None, None))


@pytest.mark.parametrize("files", EDITABLE.values(), ids=EDITABLE)
def test_every_set_up_takes_one_round_trip_and_gives_what_python_reads(tmp_path, files):
    unit = {
        "etc/systemd/system/multi-user.target.wants/a.service": Link("../a.service"),
        "etc/systemd/system/a.service": "ExecStart=/opt/run.sh /opt/data\nExecStartPre=/bin/sh",
        "opt/run.sh": "echo tsc >current_clocksource",
        "etc/cron.d/backup": "@daily root backup",
    }
    build_running(tmp_path, {**files, **unit, "proc/cpuinfo": "processor: 0"})
    machine = through_shell(tmp_path)

    assert audit_by(tmp_path, machine) == audit_by(tmp_path, LOCAL)
    assert machine.round_trips == 1


NAMES = st.text(" a*?[]'\"$`\\;|&-.\né\udcff", min_size=1, max_size=6).filter(lambda name: name.strip("."))


@each_shell
@settings(max_examples=15)
@given(
    files=st.dictionaries(NAMES, st.binary(max_size=50), max_size=3), link=NAMES.filter(lambda name: name[-1] != "\n")
)
def test_any_name_and_any_bytes_arrive_unchanged(tmp_path_factory, shell, files, link):
    folder = tmp_path_factory.mktemp("host")
    build(folder, {"etc/init.d/link": Link(link), **{f"etc/init.d/{name}": data for name, data in files.items()}})
    remote, local = Root(folder, machine=through_shell(folder, sending_to(shell))), Root(folder)

    assert remote.names("/etc/init.d") == local.names("/etc/init.d")
    for name in (*files, "link", "absent"):
        assert remote.read(f"/etc/init.d/{name}") == local.read(f"/etc/init.d/{name}")


def test_a_file_that_does_not_name_the_clocksource_stays_on_its_host(tmp_path):
    build_running(tmp_path, {"etc/cloud/cloud.cfg.d/users.cfg": "password: hunter2", "etc/cron.d/a": "clocksource"})
    sent = []

    def send(text, seconds):
        printed, complaints = to_own_shell(text, seconds)
        sent.append(base64.b64decode("".join(printed.splitlines()[1:-1])))
        return printed, complaints

    audit_by(tmp_path, through_shell(tmp_path, send))

    assert b"users.cfg" in sent[0] and b"hunter2" not in b"".join(sent)


def test_a_pipe_and_a_huge_file_hold_nothing_up(tmp_path):
    build_running(tmp_path, {"etc/cron.d/huge": "", "boot/grub/grub.cfg": "", "etc/init.d/a": ""})
    os.mkfifo(tmp_path / "etc/init.d/pipe")
    for name in ("etc/cron.d/huge", "boot/grub/grub.cfg"):
        os.truncate(tmp_path / name, 1 << 36)

    assert "larger than" in audit_by(tmp_path, through_shell(tmp_path))["audit"]["next_boot"]["problem"]


@pytest.mark.skipif(os.geteuid() != 0, reason="It takes another user's identity.")
def test_what_is_closed_to_the_login_is_told_from_what_is_absent():
    machine = ShellMachine(sending_to(["sh"], user=54321, group=54321, extra_groups=[], cwd="/"))

    for path, error in (
        ("/etc/shadow", PermissionError),
        ("/root/x/y", PermissionError),
        ("/etc/x/y", FileNotFoundError),
    ):
        with pytest.raises(error):
            machine.read(path, 1)


@each_shell
def test_a_program_is_run_with_its_words_as_text_and_ended_at_its_limit(shell, tmp_path):
    machine, words = ShellMachine(sending_to(shell)), ["$(id)", "a b", "*", "'"]

    assert machine.run(["printf", "%s|", *words], seconds=10) == "|".join([*words, ""])
    for command, said in (
        ("echo why >&2; exit 3", "status 3: why"),
        ("kill -SEGV $$", "signal 11"),
        (f"sleep 300 & echo $! >{tmp_path}/pid; wait", "time limit of 1 s"),
    ):
        with pytest.raises(FleetclockError, match=said):
            machine.run(["sh", "-c", command], seconds=1)
    state = subprocess.run(["ps", "-o", "state=", (tmp_path / "pid").read_text().strip()], capture_output=True)
    assert state.stdout.strip() in (b"", b"Z")


FIELDS = st.sampled_from(
    [b"", b"0", b"fr", b"drx", b"0 9", b"\0\0\0\0", b"x\0y\0" + b"0\0\0", b"\xff" * 9, b"../../x\0", b"9" * 5000]
)


@given(st.data())
@settings(max_examples=60)
def test_a_host_that_answers_nonsense_gets_an_error_or_a_record(answers_of_a_host, data):
    folder, fields = answers_of_a_host()
    altered = list(fields)
    for index in data.draw(st.lists(st.integers(0, len(fields) - 4), max_size=40)):
        altered[index] = data.draw(FIELDS)

    def send(text, _seconds):
        mark = text.lstrip()[2:18]
        body = base64.b64encode(b"".join(mark + field for field in altered)).decode()
        return f"banner\r\n{mark.decode()} begins\r\n{body}\r\n{mark.decode()} ends\r\n", ""

    try:
        record = audit_by(folder, through_shell(folder, send))
    except FleetclockError:
        return
    assert isinstance(record["host"]["cmdline"], str)


@pytest.fixture(scope="module")
def answers_of_a_host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    build_running(folder, EDITABLE["rhel-9"])
    printed, _ = to_own_shell(protocol.script_for(by_shell.script({}), "m" * 16, str(folder)).encode(), 0)
    # A function, which Hypothesis does not print in full.
    return lambda: (folder, base64.b64decode("".join(printed.splitlines()[1:-1])).split(b"m" * 16)[1:])


def test_an_answer_that_is_cut_off_is_an_error():
    machine = ShellMachine(lambda text, seconds: (to_own_shell(text, seconds)[0][:-30], ""))

    with pytest.raises(FleetclockError, match="was cut off"):
        machine.identity()


def test_a_host_that_is_not_linux_gets_one_line(tmp_path, monkeypatch):
    script(tmp_path / "uname", "echo FreeBSD")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    with pytest.raises(FleetclockError, match=r"^This host runs FreeBSD, and fleetclock is for Linux\. [^\n]*$"):
        ShellMachine(to_own_shell).identity()


@pytest.mark.parametrize(
    ("release", "command"),
    [
        ({"ID": "rhel", "ID_LIKE": "fedora", "VERSION_ID": "8.10"}, "dnf install python3.11"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora", "VERSION_ID": "9.4"}, "dnf install python3"),
        ({"ID": "amzn", "ID_LIKE": "centos rhel fedora", "VERSION_ID": "2"}, "amazon-linux-extras install python3.8"),
        ({"ID": "alpine", "VERSION_ID": "3.20.1"}, "apk add python3"),
    ],
)
def test_the_package_that_brings_python_is_named(release, command):
    assert f"`{command}`" in python_advice(release)


def test_shellcheck_finds_the_scripts_sound():
    text = protocol.script_for("\n".join([by_shell.script({}), work_dir.script_ahead("/opt/work")]), "mark")
    # Patterns are left unquoted on purpose, with no IFS. Functions are called by name, and subshells share nothing.
    allowed = "--exclude=SC2086,SC2317,SC2030,SC2031,SC2015"

    done = subprocess.run(["shellcheck", "--shell=sh", allowed, "-"], input=text, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (0, "")


def test_a_module_says_the_same_of_a_host_that_is_not_linux(monkeypatch):
    require_linux()
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(["Darwin", "", "", "", ""]))

    with pytest.raises(FleetclockError, match="This host runs Darwin"):
        require_linux()
