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
    assert run_playbook("bake", clocksource_root=tmp_path, clocksource_name="auto").returncode == 0
    assert '"clocksource": "auto"' in (tmp_path / "etc/fleetclock/image.json").read_text()


def test_a_builder_has_its_files_changed_and_its_clock_left_alone(tmp_path):
    fleet = FakeFleet(tmp_path)
    builder = fleet.add("builder", "kvm-clock hpet")
    done = fleet.run("bake", clocksource_name="tsc")
    assert done.returncode == 0, done.stdout
    assert builder.source == "kvm-clock" and "clocksource=tsc" in builder.read("boot/grub/grub.cfg")
    assert not any(
        builder.read("proc/sys/kernel/random/boot_id").strip().encode() in text for text in builder.files().values()
    )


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
