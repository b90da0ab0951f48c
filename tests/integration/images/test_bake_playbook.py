import shutil

import pytest

from tests.support.boot_roots import build, debian, snapshot
from tests.support.fake_hosts import FakeFleet, said
from tests.support.packer import packer, template
from tests.support.playbooks import run_playbook


def test_a_mounted_root_is_previewed_and_baked(tmp_path):
    build(tmp_path, debian())
    before = snapshot(tmp_path, skip=())
    preview = run_playbook("bake", "--check", "--diff", clocksource_root=tmp_path, clocksource_name="auto")
    assert "+platform ec2-xen" in preview.stdout and snapshot(tmp_path, skip=()) == before
    assert f"The image in {tmp_path} would get a unit that picks the clocksource for the platform" in said(preview)
    assert run_playbook("bake", clocksource_root=tmp_path, clocksource_name="auto").returncode == 0
    assert '"clocksource": "auto"' in (tmp_path / "etc/fleetclock/image.json").read_text()


def test_a_builder_has_its_files_changed_and_its_clock_left_alone(tmp_path):
    fleet = FakeFleet(tmp_path)
    builder = fleet.add("builder", "kvm-clock hpet")
    done = fleet.run("bake", clocksource_name="tsc")
    assert done.returncode == 0, done.stdout
    ending = said(done).partition("changed=1")[2]
    assert "builder: The image got clocksource=tsc on the kernel's command line. Files: /" in ending
    assert "/boot/grub/grub.cfg" in ending and "the watch" not in ending
    assert builder.source == "kvm-clock" and "clocksource=tsc" in builder.read("boot/grub/grub.cfg")
    assert not any(
        builder.read("proc/sys/kernel/random/boot_id").strip().encode() in text for text in builder.files().values()
    )


def test_the_watch_is_previewed_and_baked_beside_a_choice_that_is_there_already(tmp_path):
    build(tmp_path, debian())
    (tmp_path / "bin").mkdir()
    shutil.copy("/bin/sh", tmp_path / "bin/sh")
    variables = {"clocksource_root": tmp_path, "clocksource_name": "tsc", "clocksource_persist": "unit"}
    preview = run_playbook("bake", "--check", "--diff", timer_watch_state="present", **variables)
    assert "+Environment=CLOCKSOURCE=tsc" in preview.stdout and "+OnUnitActiveSec=1min" in preview.stdout
    assert run_playbook("bake", **variables).returncode == 0

    done = run_playbook("bake", timer_watch_state="present", **variables)
    ending = said(done).partition("changed=1")[2]
    assert "already has a unit that selects tsc at each boot." in ending
    assert "got the watch. Files: /etc/fleetclock/watch.json" in ending


# In check mode, so that a guard that failed could still not change this machine.
@pytest.mark.parametrize(
    ("variables", "words"),
    [({}, "boot files of the controller itself"), ({"clocksource_root": None}, "clocksource_root is empty")],
)
def test_the_controller_is_never_taken_for_the_image(variables, words):
    done = run_playbook("bake", "--check", clocksource_name="auto", ansible_become=False, **variables)
    assert done.returncode and words in said(done)


@pytest.mark.parametrize("builder", ["qemu", "amazon-ebs"])
def test_packer_accepts_the_syntax(builder, tmp_path):
    """Syntax only: a full validation of amazon-ebs may look for credentials."""
    done = packer("validate", "-syntax-only", template(builder), scratch=tmp_path)
    assert done.returncode == 0, done.stdout
