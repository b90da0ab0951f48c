"""What the EC2 provider asks of the API, and what it takes for its own."""

import base64
import json
import os
import signal
import threading
import time

import pytest
from ansible_collections.fleetclock.timers.plugins.module_utils.errors import FleetclockError
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching import cleanup, ec2, expiry
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.job import Job
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.plan import make_plan, read_settings
from ansible_collections.fleetclock.timers.plugins.plugin_utils.launching.provider import Cell, Tags
from ansible_collections.fleetclock.timers.plugins.plugin_utils.runs.run_folder import RunFolder

from tests.support.ec2 import NEW, OLD, POLICY, amazon_aws, error, tags
from tests.support.playbooks import BIN, run_in_clone
from tests.support.sshd import Sshd
from tests.support.synthetic import run_record

CELL = Cell(NEW, "m5.large")
TAGS = Tags("00000000000000aa", "run", 4_000_000_000)


@pytest.fixture
def provider_with(cloud, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(amazon_aws())
    for name, value in cloud.environment().items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    return lambda **variables: ec2.Ec2(read_settings(cloud.variables(**variables).get), tmp_path)


def test_an_instance_is_closed_tagged_and_set_to_end_from_its_first_moment(cloud, provider_with):
    provider_with().launch(CELL, ["a", "b", "c"], TAGS)
    [request] = cloud.requests("RunInstances")
    assert (request["MinCount"], request["MaxCount"]) == (3, 3)
    assert request["InstanceInitiatedShutdownBehavior"] == "terminate"
    assert base64.b64decode(request["UserData"]).decode() == expiry.script(TAGS.expires)
    assert request["MetadataOptions"]["HttpTokens"] == "required" and "IamInstanceProfile" not in request
    # The subnet hands out public addresses, and the image keeps its volume.
    assert [one.get("PublicIpAddress") for one in cloud.instances()] == [None] * 3
    assert [one["Ebs"]["DeleteOnTermination"] for one in request["BlockDeviceMappings"]] == [True]
    made = [*request["TagSpecifications"], *cloud.requests("ImportKeyPair")[0]["TagSpecifications"]]
    wanted = tags(launch=TAGS.launch, run="run", expires="2096-10-02T07:06:40Z")
    assert all(tag in one["Tags"] for one in made for tag in wanted)
    [only_tagged] = [statement for statement in POLICY if statement["Sid"] == "MakeOnlyWhatIsTagged"]
    assert {one["ResourceType"] for one in made} == {arn.split(":")[5].split("/")[0] for arn in only_tagged["Resource"]}


def test_the_policy_allows_no_call_that_is_not_made(cloud, provider_with):
    provider = provider_with()
    assert provider.obstacle(CELL) is None
    provider.launch(CELL, ["a"], TAGS)
    assert cleanup.end_launch(provider, TAGS.launch) == []
    allowed = {action for statement in POLICY for action in statement["Action"]}
    # Tags at creation need that permission, though there is no such call.
    assert allowed == {f"ec2:{call.action}" for call in cloud.calls} | {"ec2:CreateTags"}


def test_a_public_address_and_groups_are_used_when_asked_for(cloud, provider_with):
    group = cloud.client.describe_security_groups()["SecurityGroups"][0]["GroupId"]
    provider = provider_with(timer_launch_public_address=True, timer_launch_security_groups=group)
    [instance] = provider.launch(CELL, ["a"], TAGS)
    assert provider.connection(instance)["ansible_host"] == cloud.instances()[0]["PublicIpAddress"]
    assert cloud.requests("RunInstances")[0]["NetworkInterfaces"][0]["Groups"] == [group]


def test_ssh_gets_in_with_the_key_that_was_sent_and_remembers_no_host(cloud, provider_with, tmp_path):
    provider = provider_with()
    variables = provider.connection(*provider.launch(CELL, ["a"], TAGS))
    with Sshd(tmp_path / "sshd") as sshd:
        sent = base64.b64decode(cloud.requests("ImportKeyPair")[0]["PublicKeyMaterial"])
        (sshd.folder / "key.pub").write_bytes(sent)
        ours = {name: variables[name] for name in ("ansible_ssh_private_key_file", "ansible_ssh_common_args")}
        done = run_in_clone([BIN / "ansible", "all", "-i", sshd.inventory({"a": ours}), "-m", "raw", "-a", "true"])
    assert done.returncode == 0, done.stdout
    assert (sshd.folder / "host_key.pub").read_text().split()[1] in (tmp_path / "known_hosts").read_text()


def test_a_request_whose_answer_is_lost_makes_nothing_twice(cloud, provider_with):
    cloud.after = lambda number, call: error("InternalError", 500) if len(cloud.requests(call.action)) == 1 else None
    ids = provider_with().launch(CELL, ["a", "b"], TAGS)
    assert len(cloud.requests("RunInstances")) == len(cloud.requests("ImportKeyPair")) == 2
    assert cloud.left() == {*ids, f"fleetclock-{TAGS.launch}"} and len(ids) == 2


def test_what_is_not_yet_known_is_waited_for_and_still_removed(cloud, provider_with):
    cloud.lagging = True
    provider = provider_with()
    first, _second = provider.launch(CELL, ["a", "b"], TAGS)
    assert provider.connection(first)["ansible_host"]
    provider.owned = list
    assert cleanup.end_launch(provider, TAGS.launch) == [] and cloud.left() == set()
    assert (len(cloud.requests("RunInstances")), len(cloud.requests("TerminateInstances"))) == (2, 3)


def test_throttling_that_outlasts_botocores_own_retries_is_waited_out(cloud, provider_with):
    cloud.before = lambda number, call: error("RequestLimitExceeded", 503) if number <= 10 else None
    assert provider_with().owned() == [] and len(cloud.calls) > 10


def test_an_instance_that_ends_while_it_starts_says_why(cloud, provider_with):
    provider = provider_with()
    ids = provider.launch(CELL, ["a"], TAGS)
    cloud.client.terminate_instances(InstanceIds=ids)
    with pytest.raises(FleetclockError, match=r"is terminated: Client\.UserInitiatedShutdown"):
        provider.connection(*ids)


def test_only_its_own_are_found_on_every_page_and_only_the_expired_are_swept(cloud, provider_with):
    strangers, provider = cloud.add_strangers(), provider_with()
    for name in "abc":
        provider.launch(CELL, [name], TAGS._replace(expires=int(time.time()) - 1))
    old = cloud.left() - strangers
    provider.launch(CELL, ["a"], TAGS._replace(launch="00000000000000bb"))
    kept = cloud.left() - old
    assert cleanup.remove(provider, cleanup.expired(provider)) == []
    assert cloud.left() == kept and (len(old), len(kept)) == (4, 4)
    assert any("NextToken" in request for request in cloud.requests("DescribeInstances"))
    provider.made.clear()
    assert cleanup.end_launch(provider, "0123456789abcdef") == [] and cloud.left() == kept


def test_a_signal_that_the_kernel_hands_to_a_waiting_thread_is_not_put_off(cloud, provider_with, tmp_path):
    provider, handled, in_time = provider_with(), threading.Event(), []

    def connection(instance_id):
        # Until the main thread has gone to sleep.
        handled.wait(0.5)
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        in_time.append(handled.wait(20))
        raise FleetclockError("It has no address.")

    provider.connection, settings = connection, read_settings(cloud.variables().get)
    job = Job(provider, settings, {}, TAGS.launch, tmp_path, RunFolder(tmp_path / "run"), run_record(0))
    earlier = signal.signal(signal.SIGUSR1, lambda *_: handled.set())
    try:
        assert job.carry_out(make_plan(settings, provider)) == []
    finally:
        signal.signal(signal.SIGUSR1, earlier)
    assert in_time == [True] and cloud.left() == set()


def test_no_metadata_address_is_asked_for_credentials_unless_allowed(monkeypatch):
    # No client is made here, so nothing could ask.
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "false")
    ec2._avoid_metadata_addresses()
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "false" and "AWS_CONTAINER_CREDENTIALS_FULL_URI" in os.environ
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    ec2._avoid_metadata_addresses()
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true" and "AWS_CONTAINER_CREDENTIALS_FULL_URI" not in os.environ


def manifest(*artifacts, earlier=f"us-east-1:{OLD}"):
    builds = [{"packer_run_uuid": "2", "artifact_id": artifact, "files": None} for artifact in artifacts]
    return json.dumps(
        {"last_run_uuid": "2", "builds": [{**builds[0], "packer_run_uuid": "1", "artifact_id": earlier}, *builds]}
    )


@pytest.mark.parametrize(
    ("incumbent", "against"),
    [
        ({}, [None, None]),
        ({"image": OLD}, [(OLD, "m5.large"), (OLD, "c5.large")]),
        ({"type": "m5.large"}, [None, (NEW, "m5.large")]),
        ({"image": OLD, "type": "m4.large"}, [(OLD, "m4.large")] * 2),
    ],
)
def test_each_type_of_the_last_build_gets_its_incumbent(incumbent, against, cloud, provider_with, tmp_path):
    (tmp_path / "manifest.json").write_text(manifest(f"eu-west-1:ami-0000000c,us-east-1:{NEW}"))
    given = {f"timer_launch_incumbent_{name}": value for name, value in incumbent.items()}
    given.update(timer_launch_image=str(tmp_path / "manifest.json"), timer_launch_types="m5.large,c5.large,m5.large")
    plan = make_plan(read_settings(cloud.variables(**given).get), provider_with())
    assert plan.candidates == dict(zip([CELL, (NEW, "c5.large")], against))
    assert set(plan.names) == {*plan.candidates, *filter(None, against)}
    assert len({name for names in plan.names.values() for name in names}) == len(plan.names)


@pytest.mark.parametrize(
    ("variables", "content", "words"),
    [
        ({"timer_launch_types": []}, "", "the instance types in timer_launch_types"),
        ({"timer_launch_types": "m5.*"}, "", "like m7i.large"),
        ({"timer_launch_count": 13, "timer_launch_incumbent_image": OLD}, "", "would launch 26 instances"),
        ({"timer_launch_subnet": ""}, "", "Set timer_launch_subnet"),
        ({"timer_launch_subnet": "subnet-00000000"}, "", "Check timer_launch_subnet"),
        ({"timer_launch_image": "ami-0000000f"}, "", "Check the image's id"),
        ({"timer_launch_image": "absent.json"}, "", "Cannot read Packer's manifest"),
        ({}, "[]", "is not a manifest"),
        ({}, manifest("eu-west-1:ami-0000000c"), "no AMI in us-east-1"),
        ({}, manifest(f"us-east-1:{NEW}", f"us-east-1:{OLD}"), "built 2 images"),
    ],
)
def test_a_mistake_is_refused_by_name(variables, content, words, cloud, provider_with, tmp_path):
    (tmp_path / "manifest.json").write_text(content)
    image = str(tmp_path / "manifest.json") if content else NEW
    given = {"timer_launch_image": image, **variables}
    with pytest.raises(FleetclockError, match=words):
        make_plan(read_settings(cloud.variables(**given).get), provider_with(**given))
