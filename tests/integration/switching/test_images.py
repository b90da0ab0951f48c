"""tune and revert on a mounted image, with the default inventory."""

import os

import pytest

from tests.support.fake_hosts import FakeHost, said
from tests.support.playbooks import ROOT, run_playbook


@pytest.fixture
def image(tmp_path):
    return FakeHost.create(tmp_path / "an image")


def test_an_image_is_edited_and_reverted_and_its_sysfs_left_alone(image):
    found = image.files()
    # Relative to where the operator stands, and a source that neither the image nor this machine offers.
    variables = {"clocksource_root": os.path.relpath(image.root, ROOT), "clocksource_name": "xen"}

    assert "+ linux /boot/vmlinuz root=/dev/vda1 ro quiet clocksource=xen" in said(
        run_playbook("tune", "--check", "--diff", **variables)
    )
    assert image.files() == found

    assert run_playbook("tune", **variables).returncode == 0
    assert "clocksource=xen" in image.read("boot/grub/grub.cfg")
    assert image.source == "tsc"
    again = said(run_playbook("tune", **variables))
    assert "changed=0" in again and "already has clocksource=xen on the kernel's command line." in again

    reverted = run_playbook("tune", **variables, clocksource_state="absent")
    assert reverted.returncode == 0 and "lost fleetclock's choice of clocksource." in said(reverted)
    assert image.files() == found


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"clocksource_root": ""}, "clocksource_root is empty"),
        ({"clocksource_root": None}, "clocksource_root is empty"),
        ({"clocksource_name": ""}, "Set clocksource_name"),
        ({"clocksource_name": "tsc init=/bin/sh"}, "tsc init=/bin/sh"),
        ({"clocksource_persist": False}, "must be cmdline or unit"),
        ({"clocksource_persist": "grub"}, "must be cmdline, unit or none"),
    ],
)
def test_bad_input_changes_nothing(image, variables, message):
    found = image.files()
    result = run_playbook("tune", **{"clocksource_root": image.root, "clocksource_name": "never-offered", **variables})
    assert (result.returncode, image.files()) == (2, found)
    assert message in said(result)


def test_a_misspelt_name_is_refused_with_the_real_one(image):
    found = image.files()
    result = run_playbook("tune", clocksource_root=image.root, clocksource_name="kvm_clock")
    assert (result.returncode, image.files()) == (2, found)
    assert "kvm-clock" in said(result)
