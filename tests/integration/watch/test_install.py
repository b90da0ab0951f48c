"""Putting the check into an image, and taking it out. Running hosts are in tests/lab/matrix/test_grub_watch.py."""

import json
import shlex
import shutil
import subprocess
import sys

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
from tests.support.playbooks import run_playbook
from tests.support.watch import watch_program

ODD_FOLDER = '/var/lib/my 100% "odd" $HOME\'s'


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


def test_systemd_reads_the_units_and_an_odd_folder(image):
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
        ("/opt/node_exporter", "Give it --collector.textfile.directory."),
        ("vim node_exporter", None),
    ],
)
def test_an_exporter_that_reads_another_folder_earns_a_warning(tmp_path, command, fix):
    (tmp_path / "proc/7").mkdir(parents=True)
    (tmp_path / "proc/7/cmdline").write_text(command.replace(" ", "\0") + "\0")

    warnings = install.other_folders_read(Tree(tmp_path), "/var/lib/prometheus/node-exporter")

    assert [warning.partition(". ")[2] for warning in warnings] == ([fix] if fix else [])
