"""Without a template, a new kernel's entry copies /proc/cmdline. That must never be a trial's."""

import itertools

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.boot import editor, trial

from tests.support import boot_roots as roots
from tests.support.boot_roots import DISK, build, build_running, revert, snapshot, tune

TEMPLATE = "etc/kernel/cmdline"
SETUPS = {
    "grub": (roots.AMAZON_2023, f"{DISK} audit=1"),
    "systemd-boot": ({name: text for name, text in roots.SYSTEMD_BOOTED.items() if name != TEMPLATE}, f"{DISK} quiet"),
}
TRIAL = " fleetclock.trial=tsc clocksource=tsc"


class Host:
    def __init__(self, folder, files, usual):
        self.folder, self.usual = folder, usual
        self.root = build_running(folder, {**files, "run/systemd/system/x": ""})
        self.boot()
        self.original = self.files()

    def boot(self, more=""):
        roots.spend_one_shot(self.folder)
        build(self.folder, {"proc/cmdline": f"BOOT_IMAGE=/vmlinuz {self.usual}{more}\n"})

    def arm(self):
        editor.apply(self.root, trial.plan_arm(self.root, "tsc"))

    def new_kernel_gets(self):
        text = self.root.read(TEMPLATE) or self.root.read("/proc/cmdline")
        return text.replace("BOOT_IMAGE=/vmlinuz ", "").strip()

    def files(self):
        return snapshot(self.folder, skip=("proc",))


@pytest.fixture(params=SETUPS)
def host(request, tmp_path):
    return Host(tmp_path, *SETUPS[request.param])


@pytest.mark.parametrize("ending", [lambda root: None, revert, lambda root: tune(root, "xen", "unit")])
def test_a_new_kernel_gets_the_usual_line_however_the_trial_ends(host, ending):
    host.arm()
    host.boot(TRIAL)
    ending(host.root)
    assert host.new_kernel_gets() == host.usual
    host.boot()
    revert(host.root)
    assert host.files() == host.original


def test_a_trial_that_was_not_booted_leaves_nothing(host):
    host.arm()
    assert editor.persisted(host.root) is None
    revert(host.root)
    assert host.files() == host.original


def test_a_trial_that_was_armed_without_a_template_gets_one_as_it_ends(host):
    host.boot(TRIAL)
    revert(host.root)
    assert host.new_kernel_gets() == host.usual
    assert not editor.plan_revert(host.root).changed
    host.boot()
    assert not revert(host.root).changes_boot
    assert host.files() == host.original


def test_a_trial_that_is_made_permanent_reverts_to_the_same_bytes(host):
    host.arm()
    host.boot(TRIAL)
    tune(host.root)
    assert host.new_kernel_gets() == f"{host.usual} clocksource=tsc"
    revert(host.root)
    assert host.new_kernel_gets() == host.usual
    host.boot()
    revert(host.root)
    assert host.files() == host.original


def test_an_entry_that_copied_a_trials_line_is_mended(host):
    entry = next(host.folder.glob("*/loader/entries")) / f"{roots.MACHINE}-7.0.conf"
    entry.write_text(roots.bls_entry("7.0", host.usual + TRIAL))
    revert(host.root)
    assert entry.read_text() == roots.bls_entry("7.0", host.usual)


def test_removing_a_kept_template_spares_an_argument_that_the_owner_has_set_since(tmp_path):
    host = Host(tmp_path, *SETUPS["grub"])
    tune(host.root)
    host.boot(" clocksource=tsc")
    revert(host.root)
    host.boot()
    build(tmp_path, {roots.bls_path("6.10"): roots.bls_entry("6.10", f"{DISK} clocksource=tsc")})
    assert revert(host.root).paths == [f"/{TEMPLATE}"]


def test_no_cut_leaves_a_trial_armed_without_its_template(tmp_path):
    for number in itertools.count():
        host = Host(tmp_path / str(number), *SETUPS["grub"])
        if not roots.cut_off(lambda _root, host=host: host.arm(), host.root, number):
            break
        assert "fleetclock" not in host.root.read("/boot/grub2/grubenv") or host.root.exists(TEMPLATE)
        revert(host.root)
        assert snapshot(host.folder, skip=("proc", "var")) == host.original
    assert number > 8
