"""moto on loopback, behind a front that adds what EC2's model and documentation say and moto leaves out."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import zipfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import boto3
from botocore.validate import validate_parameters
from werkzeug import Client, Request, Response
from werkzeug.serving import make_server

from lab.cache import ensure
from tests.support.fake_hosts import ENVIRONMENT, PYTHON, FakeHost
from tests.support.playbooks import ROOT

REGION, ZONE = "us-east-1", "us-east-1a"
NEW, OLD = "ami-0000000a", "ami-0000000b"
POLICY = json.loads((ROOT / "roles/timer_launch/files/iam-policy.json").read_text())["Statement"]
ASSET_TAG = "sys/class/dmi/id/board_asset_tag"
_PACKAGE = "ansible==12.3.0"
_CREDENTIALS = {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up-secret"}
_IMAGE = {
    **dict.fromkeys(("description", "name", "image_location"), "base"),
    "state": "available",
    "public": True,
    "owner_id": "137112412989",
    "architecture": "x86_64",
    "root_device_type": "ebs",
    "root_device_name": "/dev/xvda",
    "sriov": "simple",
    "image_type": "machine",
    "platform": None,
    "virtualization_type": "hvm",
    "hypervisor": "xen",
}


@cache
def amazon_aws():
    """A collections folder with amazon.aws alone, from the package that PyPI has it in."""

    def unpack(target):
        with tempfile.TemporaryDirectory() as folder:
            download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder, _PACKAGE]
            subprocess.run(download, check=True, timeout=600)
            with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
                wheel.extractall(target, [name for name in wheel.namelist() if "collections/amazon/aws/" in name])

    return ensure(ROOT / ".cache" / _PACKAGE.replace("==", "-"), unpack)


class Call(NamedTuple):
    action: str
    request: dict


def error(code, status=400):
    body = (
        f"<Response><Errors><Error><Code>{code}</Code><Message>As the test asks</Message></Error></Errors></Response>"
    )
    return Response(body, status)


@contextmanager
def running_moto(folder):
    """Yields a Cloud. moto itself has no socket: only the front listens."""
    (folder / "images.json").write_text(json.dumps([{**_IMAGE, "ami_id": image} for image in (NEW, OLD)]))
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with mock.patch.dict(os.environ, MOTO_AMIS_PATH=str(folder / "images.json"), AWS_EC2_METADATA_DISABLED="true"):
        from moto.server import create_backend_app

        cloud = Cloud(create_backend_app("ec2"))
        try:
            yield cloud
        finally:
            cloud.server.shutdown()


class Cloud:
    def __init__(self, moto):
        self._moto, self._lock = moto, threading.Lock()
        self.server = make_server("127.0.0.1", 0, Request.application(self._serve), threaded=True)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.port}"
        # The test's own calls pass the front unseen.
        self.client = boto3.client("ec2", REGION, endpoint_url=f"{self.url}/direct", **_CREDENTIALS)
        [subnet] = self.client.describe_subnets(Filters=[{"Name": "availability-zone", "Values": [ZONE]}])["Subnets"]
        self.subnet = subnet["SubnetId"]

    def reset(self, folder):
        self.folder, self.calls, self.breaches = folder, [], []
        # Each takes the number of the call and the call. One that returns a response replaces moto's.
        self.before = self.after = lambda number, call: None
        # Takes the FakeHost of each new instance, and the request that launched it.
        self.prepare = lambda host, request: None
        # With this, each new key and instance is unknown to the first call that names it.
        self.lagging = False
        self._answers, self._unknown = {}, set()
        for name in self.left():
            if name.startswith("i-"):
                self.client.terminate_instances(InstanceIds=[name])
            else:
                self.client.delete_key_pair(KeyName=name)

    def environment(self):
        return {
            **ENVIRONMENT,
            **{name.upper(): value for name, value in _CREDENTIALS.items()},
            **dict.fromkeys(("AWS_URL", "AWS_ENDPOINT_URL"), self.url),
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), os.devnull),
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "ANSIBLE_COLLECTIONS_PATH": f"{ROOT}/.collections:{amazon_aws()}",
            "FAKE_INSTANCES": self.folder / "instances",
            "TMPDIR": self.folder,
        }

    def variables(self, **more):
        reach = {"ansible_connection": "fake_instance", "ansible_python_interpreter": PYTHON, "ansible_become": False}
        return {
            "timer_launch_image": NEW,
            "timer_launch_types": "m5.large",
            "timer_launch_count": 1,
            "timer_launch_subnet": self.subnet,
            "timer_launch_host_vars": reach,
            "timer_results_dir": self.folder / "results",
            "timer_results_run_id": "run",
            "timer_bench_profile": "smoke",
            "timer_bench_languages": ["c"],
            "timer_bench_max_workers": 1,
            **more,
        }

    def instances(self):
        pages = self.client.get_paginator("describe_instances").paginate()
        return list(pages.search("Reservations[].Instances[?State.Name != 'terminated'][]"))

    def left(self):
        """The ids of instances and the names of keys."""
        keys = self.client.describe_key_pairs()["KeyPairs"]
        return {one["InstanceId"] for one in self.instances()} | {key["KeyName"] for key in keys}

    def requests(self, action):
        return [call.request for call in self.calls if call.action == action]

    def let_all_expire(self):
        keys = self.client.describe_key_pairs()["KeyPairs"]
        for resource in [one["InstanceId"] for one in self.instances()] + [key["KeyPairId"] for key in keys]:
            self.client.create_tags(Resources=[resource], Tags=tags(expires="2001-01-01T00:00:00Z"))

    def add_strangers(self):
        """An instance and a key of someone else's, with the very tags of an expired launch."""
        copied = tags(launch="0123456789abcdef", run="run", expires="2001-01-01T00:00:00Z")
        of_instance, of_key = ([{"ResourceType": kind, "Tags": copied}] for kind in ("instance", "key-pair"))
        self.client.run_instances(ImageId=NEW, MinCount=1, MaxCount=1, TagSpecifications=of_instance)
        self.client.create_key_pair(KeyName="fleetclock-deploy", KeyType="ed25519", TagSpecifications=of_key)
        return self.left()

    def _serve(self, http):
        form = http.form.to_dict()
        if http.path.startswith("/direct"):
            return self._ask_moto(http, form)
        with self._lock:
            call = self._checked(form)
            self.calls.append(call)
            number = len(self.calls)
            if refusal := self.before(number, call):
                return refusal
            answer = self._answer(http, form, call)
            return self.after(number, call) or answer

    def _checked(self, form):
        """Reads a request by botocore's model of the API, and notes where it breaks that or the IAM policy."""
        fields = dict(form)
        action, _version = fields.pop("Action"), fields.pop("Version")
        shape = self.client.meta.service_model.operation_model(action).input_shape
        request = _take(shape, "", fields, self.breaches) or {}
        validate_parameters(request, shape)
        self.breaches += [f"{action} has no parameter {name}" for name in fields]
        if not any(f"ec2:{action}" in statement["Action"] for statement in POLICY):
            self.breaches.append(f"The policy does not allow {action}")
        if len(request.get("ClientToken", "")) > 64 or len(request.get("UserData", "")) > 16384:
            self.breaches.append("The token or the user data is too long")
        if "MaxResults" in request and ("InstanceIds" in request or not 5 <= request["MaxResults"] <= 1000):
            self.breaches.append("MaxResults is out of range, or comes with ids")
        return Call(action, request)

    def _answer(self, http, form, call):
        named = {call.request.get("KeyName"), *call.request.get("InstanceIds", ())}
        if self.lagging and named & self._unknown and call.action != "DeleteKeyPair":
            self._unknown -= named
            return error("InvalidKeyPair.NotFound" if "KeyName" in call.request else "InvalidInstanceID.NotFound")
        if call.action == "RunInstances":
            return self._launch(http, form, call.request)
        if call.action == "ImportKeyPair":
            self._unknown |= named
        if call.action == "DescribeInstances" and "InstanceIds" not in call.request:
            # EC2 may return a page with fewer results than were asked for.
            form = {**form, "MaxResults": "1"}
        return self._ask_moto(http, form)

    def _launch(self, http, form, request):
        """A token that is used again gets its first answer, if the request is the same."""
        token = request["ClientToken"]
        if token not in self._answers:
            self._answers[token] = request, self._ask_moto(http, form)
            for instance in self.instances():
                if instance["ClientToken"] == token:
                    self._unknown.add(instance["InstanceId"])
                    root = self.folder / "instances" / instance["PrivateIpAddress"]
                    host = FakeHost.create(root, "tsc kvm-clock")
                    host.write(ASSET_TAG, f"{instance['InstanceId']}\n")
                    self.prepare(host, request)
        first, answer = self._answers[token]
        return answer if request == first else error("IdempotentParameterMismatch")

    def _ask_moto(self, http, form):
        answer = Client(self._moto).post("/", data=form, headers={"Authorization": http.headers["Authorization"]})
        return Response(answer.data, answer.status_code)


def tags(**values):
    return [{"Key": f"fleetclock:{name}", "Value": value} for name, value in values.items()]


def _take(shape, prefix, fields, breaches):
    """Takes one value out of the flat fields of EC2's query protocol. None if it is not there."""
    if prefix and not any(name == prefix or name.startswith(f"{prefix}.") for name in fields):
        return None
    if shape.type_name == "structure":
        members = {}
        for name, member in shape.members.items():
            wire = member.serialization.get("queryName") or member.serialization.get("name", name)
            members[name] = _take(member, f"{prefix}.{wire[0].upper()}{wire[1:]}".lstrip("."), fields, breaches)
        return {name: value for name, value in members.items() if value is not None}
    if shape.type_name == "list":
        items = []
        while (item := _take(shape.member, f"{prefix}.{len(items) + 1}", fields, breaches)) is not None:
            items.append(item)
        return items
    text = fields.pop(prefix)
    # botocore's own validation leaves these out.
    if getattr(shape, "enum", None) and text not in shape.enum:
        breaches.append(f"{prefix} cannot be {text}")
    return json.loads(text) if shape.type_name in ("integer", "boolean") else text
