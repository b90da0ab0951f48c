"""The edit through the real ostree, pointed at a scratch system root."""

import re
import shutil
import subprocess

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, query, trial
from ansible_collections.fleetclock.timers.plugins.module_utils.boot.files import ostree
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.boot_roots import DISK, build, build_running, cut_off, revert, snapshot, tune
from tests.support.sshd import script

# Otherwise it would make each deployment immutable, and the folder could not be removed.
REAL = 'OSTREE_SYSROOT_DEBUG=mutable-deployments exec unshare -r /usr/bin/ostree "$@"'


class System:
    def __init__(self, folder, arguments=("quiet",)):
        self.folder, self._tree = folder / "sysroot", folder / "tree"
        self.program = script(self.folder / "usr/bin/ostree", REAL)
        subprocess.run([self.program, "admin", "init-fs", self.folder], check=True, timeout=120)
        self.admin("os-init", "test")
        self.update("6.6", *(f"--karg-append={word}" for word in (*DISK.split(), *arguments)))
        self.root = build_running(self.folder, {"etc/hostname": ""}, self.lines()[0])

    def admin(self, *words):
        subprocess.run([self.program, "admin", *words, f"--sysroot={self.folder}"], check=True, timeout=120)

    def update(self, kernel, *options, system="test"):
        tree = self._tree / kernel
        files = {f"usr/lib/modules/{kernel}/{name}": kernel for name in ("vmlinuz", "initramfs.img")}
        build(tree, {**files, "usr/etc/os-release": "ID=test\nPRETTY_NAME=Test\n"})
        commit = ["commit", f"--repo={self.folder}/ostree/repo", "--branch=main", "--no-xattrs", tree]
        subprocess.run([self.program, *commit], check=True, timeout=120)
        self.admin("deploy", f"--os={system}", *options, "main")

    def lines(self):
        """The default deployment's first."""
        entries = sorted((self.folder / "boot/loader/entries").iterdir(), reverse=True)
        return [re.search(r"(?m)^options (.*)", entry.read_text())[1] for entry in entries]

    def arguments(self, index=0):
        line = self.lines()[index]
        assert (self.folder / re.search(r"ostree=/(\S+)", line)[1] / "usr").is_dir()
        return re.sub(r"ostree=\S+", "ostree", line)


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


WORDS = ["quiet", "console=tty0", "console=ttyS0", "clocksource=hpet", "clocksource=tsc", "a=", "-b", 'c="d e"', "f=é"]


@settings(max_examples=8, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=5))
@example(["console=tty0", 'c="d e"', "clocksource=tsc", "console=ttyS0", "-b", "clocksource=hpet", "f=é"])
def test_one_argument_is_added_and_taken_back(tmp_path_factory, words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LC_ALL", "C.UTF-8")
        system = System(tmp_path_factory.mktemp("ostree"), words)
    before = system.arguments()
    chosen = [word for word in words if word.startswith("clocksource=")][-1:] == ["clocksource=tsc"]

    assert tune(system.root).loader == "ostree"
    assert system.arguments() == before + " clocksource=tsc" * (not chosen)
    assert query.next_boot(system.root).clocksource == "tsc"
    assert not tune(system.root).changed

    revert(system.root)
    assert system.arguments() == before
    assert not (system.folder / "var/lib/fleetclock").exists()


def test_an_update_inherits_the_argument_and_a_revert_keeps_what_the_update_added(system):
    before = system.arguments()
    tune(system.root, "hpet")
    system.update("6.7", "--karg-append=nosmt")

    assert system.arguments() == f"{before} clocksource=hpet nosmt"
    tune(system.root, "tsc")
    assert system.arguments() == f"{before} nosmt clocksource=tsc"
    revert(system.root)
    assert system.arguments() == f"{before} nosmt"


def test_planning_shows_the_arguments_and_writes_nothing(system):
    before = snapshot(system.folder, skip=())

    plan = editor.plan_persist(system.root, "tsc", "cmdline")

    [diff] = plan.diff()
    assert diff["after"].split() == [*diff["before"].split(), "clocksource=tsc"] and plan.changes_cmdline
    assert snapshot(system.folder, skip=()) == before
    assert "ostree" in trial.one_shot_obstacle(system.root)


@pytest.mark.parametrize("finish", [tune, revert])
def test_a_run_that_is_cut_off_is_finished_or_undone(system, finish):
    before, number = system.arguments(), 0
    while cut_off(tune, system.root, number):
        finish(system.root)
        assert system.arguments() == before + " clocksource=tsc" * (finish is tune)
        revert(system.root)
        number += 1
    assert number > 4


def test_a_failure_of_the_tool_is_reported_and_the_next_run_finishes(system):
    script(system.program, "echo 'error: No space left on device' >&2; exit 1")
    with pytest.raises(FleetclockError, match=r"No space left on device.* run tune to finish"):
        tune(system.root)
    script(system.program, "exit 0")
    with pytest.raises(FleetclockError, match="wrote other arguments"):
        tune(system.root)

    script(system.program, REAL)
    tune(system.root)
    assert system.arguments().endswith(" clocksource=tsc")


def test_a_staged_update_is_left_alone(system):
    tune(system.root, "hpet")
    build(system.folder, {ostree.STAGED[1:]: ""})
    before = snapshot(system.folder, skip=())

    for step in (tune, revert):
        with pytest.raises(FleetclockError, match=r"an update is staged.* Reboot into it"):
            step(system.root)

    assert not tune(system.root, "hpet").changed
    assert "staged" in query.next_boot(system.root).problem
    assert snapshot(system.folder, skip=()) == before


def test_a_default_deployment_of_another_system_is_refused(system):
    system.admin("os-init", "other")
    system.update("6.7", system="other")

    with pytest.raises(FleetclockError, match="is no deployment of this system"):
        tune(system.root, force=True)


def test_a_default_that_is_not_running_earns_a_warning(system):
    system.update("6.7", "--retain")

    [note] = tune(system.root).notes

    assert "seems not to be the running one" in note and "clocksource" not in system.arguments(1)


def test_openshift_is_left_to_its_own_settings(system):
    build(system.folder, {"etc/machine-config-daemon/currentconfig": ""})

    with pytest.raises(FleetclockError, match="MachineConfig"):
        tune(system.root, force=True)


def test_an_image_is_refused_with_a_command_that_works(tmp_path):
    system = System(tmp_path, ["clocksource=hpet"])
    # Only a running system has /etc at its root.
    shutil.rmtree(system.folder / "etc")
    before = snapshot(system.folder / "boot", skip=())
    with pytest.raises(FleetclockError, match="this is an ostree system") as refusal:
        tune(build(system.folder, {}))
    assert "clocksource_persist" not in str(refusal.value) and snapshot(system.folder / "boot", skip=()) == before

    system.admin(*re.search(r"(?m)^  ostree admin (.*)", str(refusal.value))[1].split())

    assert system.arguments() == f"{DISK} clocksource=tsc ostree"
