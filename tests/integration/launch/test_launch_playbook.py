"""The launch playbook against moto, with fake hosts as its instances."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.ec2 import ASSET_TAG, NEW, OLD, ZONE, error
from tests.support.fake_hosts import said
from tests.support.playbooks import BIN, run_in_clone, run_playbook


def launch(cloud, *arguments, **variables):
    return run_playbook("launch", *arguments, env=cloud.environment(), **cloud.variables(**variables))


def rows(done):
    """The words of each line of the table."""
    return [line.split() for line in done.stdout.splitlines() if line.startswith("ami-")]


def test_each_type_gets_its_verdict_whatever_happens_to_the_others(cloud, tmp_path):
    strangers, hosts = cloud.add_strangers(), {}

    def prepare(host, request):
        hosts[request["InstanceType"]] = host
        if request["InstanceType"] == "c5.large":
            host.offer("tsc kvm-clock hpet")
            host.write("boot/grub/grub.cfg", host.read("boot/grub/grub.cfg").replace("quiet", "clocksource=hpet"))
            host.boot()
        if request["InstanceType"] == "t3.large":
            host.write("lacks-systemd", "yes")

    def no_capacity(number, call):
        return error("InsufficientInstanceCapacity", 500) if call.request.get("InstanceType") == "r5.large" else None

    cloud.prepare, cloud.before = prepare, no_capacity
    done = launch(cloud, timer_launch_types="r5.large,m7g.large,m99.large,t3.large,c5.large,m5.large")
    assert [row[:4] for row in rows(done)] == [
        *([NEW, name, "untested", "–"] for name in ("r5.large", "m7g.large", "m99.large", "t3.large")),
        [NEW, "c5.large", "fail", "hpet"],
        [NEW, "m5.large", "pass", "tsc"],
    ], done.stdout
    for words in ("InsufficientInstanceCapacity", "m7g.large runs arm64", f"{ZONE} does not offer m99.large"):
        assert words in said(done)
    assert "does not run systemd" in said(done) and "boots on hpet, and should boot on tsc" in said(done)
    assert "Investigate" not in done.stdout
    assert done.returncode == 2 and "1 of 6 instance types qualified" in done.stdout
    assert cloud.left() == strangers and not list(tmp_path.glob("fleetclock-*"))
    assert (hosts["m5.large"].events, hosts["t3.large"].events) == (["reboot"], [])
    assert "OnCalendar=" in hosts["m5.large"].read("expiry")
    suite = ElementTree.parse(tmp_path / "results/run/qualification.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("6", "5")
    assert NEW in (tmp_path / "results/run/report.html").read_text()


@pytest.mark.slow
def test_three_of_each_are_held_against_the_image_in_service(cloud, tmp_path):
    cloud.lagging, cloud.prepare = True, lambda host, request: host.write("still-booting", "yes")
    done = launch(cloud, timer_launch_count=3, timer_launch_incumbent_image=OLD)
    new, old = json.loads((tmp_path / "results/run/qualification.json").read_text())["types"]
    assert (new["image"], new["hosts"], old["image"], old["hosts"]) == (NEW, 3, OLD, 3), done.stdout
    assert new["incumbent_cost_ns"] == old["cost_ns"] > 0 and old["verdict"] == "incumbent"
    # Whether the figures agree depends on this machine's load.
    assert any(f"m5.large with {OLD}" in reason for reason in new["reasons"])
    assert bool(done.returncode) == (new["verdict"] == "fail") and cloud.left() == set()
    print(done.stdout)


def test_another_machine_at_an_instances_address_is_not_touched_and_no_secret_is_kept(cloud, tmp_path):
    cloud.prepare = lambda host, request: host.write(ASSET_TAG, "i-0123456789abcdef0\n")
    reach = {**cloud.variables()["timer_launch_host_vars"], "ansible_become_password": "hunter2"}
    done = launch(cloud, timer_launch_host_vars=reach)
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.glob("results/**/*") if path.is_file())
    assert done.returncode and "leads to another machine" in said(done) and cloud.left() == set()
    assert [*tmp_path.glob("instances/*/expiry"), *tmp_path.glob("instances/*/events")] == []


def test_check_mode_lists_the_launch_and_only_looks(cloud, tmp_path):
    given = {"timer_launch_types": "m5.large,m7g.large", "timer_launch_count": 3}
    done = launch(cloud, "--check", timer_launch_incumbent_image=OLD, timer_launch_incumbent_type="m4.large", **given)
    assert [row[:3] for row in rows(done)] == [[NEW, "m5.large", "3"], [NEW, "m7g.large", "0"], [OLD, "m4.large", "3"]]
    assert done.returncode == 0 and all(call.action.startswith("Describe") for call in cloud.calls)
    assert not (tmp_path / "results").exists()


def test_without_amazon_aws_it_says_how_to_get_it(cloud):
    alone = {"ANSIBLE_COLLECTIONS_PATH": ".collections", "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}
    done = run_playbook("launch", env={**cloud.environment(), **alone}, **cloud.variables())
    assert done.returncode and "ansible-galaxy collection install amazon.aws" in said(done)


def test_the_example_inventory_finds_its_instances_and_sets_no_reserved_name(cloud):
    tagged = [{"ResourceType": "instance", "Tags": [{"Key": "fleetclock", "Value": "true"}]}]
    request = {"ImageId": NEW, "InstanceType": "m5.large", "MinCount": 1, "MaxCount": 1, "SubnetId": cloud.subnet}
    [instance] = cloud.client.run_instances(TagSpecifications=tagged, **request)["Instances"]
    cloud.add_strangers()
    shown = "msg={{[ansible_host,zone,ec2_instance_type,ec2_image_id]|join('/')}}"
    command = [BIN / "ansible", "-i", "inventories/aws", "type_m5_large", "-c", "local", "-m", "debug", "-a", shown]
    done = run_in_clone(command, env=cloud.environment())
    assert f"{instance['PrivateIpAddress']}/{ZONE}/m5.large/{NEW}" in done.stdout
    assert done.stdout.count("SUCCESS") == 1 and "reserved name" not in done.stdout
