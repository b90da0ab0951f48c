"""Putting the check into an image, and taking it out. Running hosts are in tests/lab/matrix/test_grub_watch.py."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files.root import Root
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.module_utils.facts.userland import build_for
from ansible_collections.fleetclock.timers.plugins.module_utils.system.tree import Tree
from ansible_collections.fleetclock.timers.plugins.module_utils.watch import install
from ansible_collections.fleetclock.timers.plugins.module_utils.watch import plan as watch_plan
from ansible_collections.fleetclock.timers.plugins.module_utils.watch.plan import RECORD, plan_install, plan_removal
from ansible_collections.fleetclock.timers.plugins.plugin_utils.settings.values import BadValue, checked

from tests.support import boot_roots
from tests.support.playbooks import ROOT, run_playbook
from tests.support.watch import watch_program

ODD_FOLDER = '/var/lib/my 100% "odd" $HOME\'s'
OLD_SYSTEMD = b"\x7fELF\0libselinux.so.1\0"
# Those of ours that src/core/load-fragment-gperf.gperf.m4 has in systemd 219.
SETTINGS_OF_219 = {
    *("Description", "Type", "ExecStart", "TimeoutStartSec", "SyslogIdentifier", "SyslogLevel", "NoNewPrivileges"),
    *("ProtectHome", "ProtectSystem", "ReadWriteDirectories", "CapabilityBoundingSet", "RestrictAddressFamilies"),
    *("DevicePolicy", "DeviceAllow"),
}


@pytest.fixture
def image(tmp_path):
    folder = tmp_path / "image"
    boot_roots.build(folder, boot_roots.debian(""))
    (folder / "bin").mkdir(exist_ok=True)
    shutil.copy("/bin/sh", folder / "bin/sh")
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def put(image, folder="/var/textfiles"):
    root = Root.image(image)
    install.apply(root, plan_install(root, b"program", folder))


def test_check_mode_shows_it_bake_puts_it_in_and_absent_leaves_no_trace(image):
    before, local = (
        contents(image),
        ("-i", "localhost,", "-c", "local", "-e", f"ansible_python_interpreter={sys.executable}"),
    )

    shown = run_playbook("watch", *local, "--check", "--diff", clocksource_root=image)
    assert shown.returncode == 0, shown.stdout
    assert "+OnUnitActiveSec=1min" in shown.stdout and "+a program with SHA-256" in shown.stdout
    assert contents(image) == before

    baked = run_playbook("bake", clocksource_root=image, clocksource_name="tsc", timer_watch_state="present")
    assert baked.returncode == 0, baked.stdout
    program = image / watch_plan.PROGRAM[1:]
    assert (program.read_bytes(), program.stat().st_mode & 0o777) == (watch_program().read_bytes(), 0o755)
    assert not plan_install(Root.image(image), program.read_bytes(), checked("timer_watch_textfile_dir", None)).changed

    removed = run_playbook("watch", *local, clocksource_root=image, timer_watch_state="absent")
    assert removed.returncode == 0, removed.stdout
    assert [path for path in contents(image) if "watch" in path.name or "prometheus" in path.name] == []


def test_removal_takes_what_the_check_wrote_and_nothing_else(image):
    (image / "var/textfiles").mkdir(parents=True)
    (image / "var/lib").mkdir(exist_ok=True)
    (image / "var/textfiles/apt.prom").touch()
    before = contents(image)
    put(image, "/srv/first/place")
    (image / "srv/first/place/fleetclock.prom").touch()
    put(image)
    assert not (image / "srv/first/place/fleetclock.prom").exists()
    (image / "var/lib/fleetclock-watch").mkdir()
    for name in ("textfiles/fleetclock.influx", "textfiles/.fleetclock.prom.new-abcdef", "lib/fleetclock-watch/state"):
        (image / "var" / name).touch()

    install.apply(Root.image(image), plan_removal(Root.image(image)))

    assert contents(image) == before
    assert not plan_removal(Root.image(image)).changed


def with_systemd(image, program):
    (image / "lib/systemd").mkdir(parents=True, exist_ok=True)
    (image / "lib/systemd/systemd").write_bytes(program)


@pytest.mark.parametrize(
    ("program", "is_old"),
    [
        (OLD_SYSTEMD, True),
        (b"\0libsystemd-shared-234.so\0", True),
        (b"\0libsystemd-shared-252.16-1.amzn2023.so\0", False),
        (Path("/lib/systemd/systemd").read_bytes(), False),
    ],
    ids=["219", "234", "252", "this one"],
)
def test_an_old_systemd_gets_only_settings_that_it_knows(image, program, is_old):
    with_systemd(image, program)

    put(image)

    service = (image / watch_plan.SERVICE_PATH[1:]).read_text()
    assert (set(re.findall(r"(?m)^(\w+)=", service)) <= SETTINGS_OF_219) == is_old
    assert f"ProtectSystem={'full' if is_old else 'strict'}\n" in service


def test_where_usr_local_is_read_only_the_program_goes_to_var_and_a_baked_copy_stays(image):
    put(image)
    (image / "run/systemd/system").mkdir(parents=True)
    script = f"""
from plugins.module_utils.watch import install, plan
install._systemctl = lambda *words: ""
root = plan.Root({str(image)!r}, live=True)
install.apply(root, plan.plan_install(root, b"newer", "/var/textfiles"))
print(root.read(plan.SERVICE_PATH), root.read(plan.PROGRAM_IN_VAR), root.status(plan.PROGRAM_IN_VAR).mode & 0o777)
assert not plan.plan_install(root, b"newer", "/var/textfiles").changed
install.apply(root, plan.plan_removal(root))
"""
    mount = 'mount --bind -o ro "$1" "$1" && "$2" -c "$3"'
    command = ["unshare", "-rm", "sh", "-c", mount, "sh", image / "usr/local", sys.executable, script]

    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)

    assert done.returncode == 0, done.stderr
    assert f"ExecStart={watch_plan.PROGRAM_IN_VAR} " in done.stdout and done.stdout.endswith(f"newer {0o755}\n")
    assert not (image / "var/usrlocal").exists()
    assert (image / watch_plan.PROGRAM[1:]).read_bytes() == b"program"


def test_where_usr_local_leads_to_var_there_is_one_program(image):
    (image / "var/usrlocal").mkdir(parents=True)
    (image / "usr").mkdir(exist_ok=True)
    (image / "usr/local").symlink_to("../var/usrlocal")

    put(image)

    assert (image / watch_plan.PROGRAM[1:]).read_bytes() == b"program"
    assert not plan_install(Root.image(image), b"program", "/var/textfiles").changed


@pytest.mark.parametrize("systemd", [b"", OLD_SYSTEMD])
def test_systemd_reads_the_units_and_an_odd_folder(image, systemd):
    with_systemd(image, systemd)
    put(image, ODD_FOLDER)
    service = image / watch_plan.SERVICE_PATH[1:]
    service.write_text(service.read_text().replace(watch_plan.PROGRAM, "/bin/true"))

    command = ["systemd-analyze", "verify", "--man=no", service, image / watch_plan.TIMER_PATH[1:]]
    done = subprocess.run(command, capture_output=True, text=True, env={"SYSTEMD_LOG_LEVEL": "debug"})

    assert done.returncode == 0 and f"{service}:" not in done.stderr
    assert f"ReadWritePaths: -{ODD_FOLDER}" in done.stdout


def test_without_systemd_cron_runs_it(image):
    (image / "sbin").mkdir(exist_ok=True)
    (image / "sbin/init").touch()
    with pytest.raises(FleetclockError, match="Install cron"):
        put(image)
    (image / "etc/cron.d").mkdir()

    put(image, ODD_FOLDER)

    line = (image / watch_plan.CRON_PATH[1:]).read_text().splitlines()[-1]
    assert shlex.split(line.replace(r"\%", "%"))[5:9] == ["root", watch_plan.PROGRAM, "--textfile-dir", ODD_FOLDER]
    assert not (image / watch_plan.TIMER_PATH[1:]).exists()


def test_what_is_not_ours_is_left_alone(image):
    put(image)
    timer = image / watch_plan.TIMER_PATH[1:]
    timer.unlink()
    timer.symlink_to("/dev/null")
    with pytest.raises(FleetclockError, match="is masked"):
        put(image)

    (image / RECORD[1:]).write_text(json.dumps({"version": 2}))
    with pytest.raises(FleetclockError, match="has format 2"):
        plan_removal(Root.image(image))


@pytest.mark.parametrize("folder", ["relative", "/", "/..", "/a\nb", "/a\\b", "/" + "x" * 300])
def test_a_folder_that_cannot_be_written_down_is_refused(folder):
    with pytest.raises(BadValue, match="absolute path"):
        checked("timer_watch_textfile_dir", folder)


@pytest.mark.parametrize("build", ["x86_64", "x86_64-musl", "aarch64"])
def test_the_build_is_told_from_a_program_of_the_system(build):
    assert build_for(watch_program(build).read_bytes()[:4096], ["ld-musl-x86_64.so.1"]) == build


@pytest.mark.parametrize(
    ("command", "fix"),
    [
        ("/usr/bin/prometheus-node-exporter", None),
        ("node_exporter --collector.textfile.directory=/var/lib/prometheus/node-exporter/", None),
        ("node_exporter --collector.textfile.directory /srv/text", "Set timer_watch_textfile_dir to /srv/text."),
        ("node_exporter --collector.textfile.directory=/var/lib/*/node-[^x]*", None),
        (
            "node_exporter --collector.textfile.directory=/a --collector.textfile.directory=/var/lib/prometheus/*",
            None,
        ),
        (
            "node_exporter --collector.textfile.directory=/var/lib/*",
            "Set timer_watch_textfile_dir to a folder that matches /var/lib/*.",
        ),
        ("node_exporter --collector.textfile.directory=", "Give it --collector.textfile.directory."),
        ("/opt/node_exporter", "Give it --collector.textfile.directory."),
        ("vim node_exporter", None),
    ],
)
def test_an_exporter_that_reads_another_folder_earns_a_warning(tmp_path, command, fix):
    (tmp_path / "proc/7").mkdir(parents=True)
    (tmp_path / "proc/7/cmdline").write_text(command.replace(" ", "\0") + "\0")

    warnings = install.other_folders_read(Tree(tmp_path), "/var/lib/prometheus/node-exporter")

    assert [warning.partition(". ")[2] for warning in warnings] == ([fix] if fix else [])
