"""EC2 as a provider, with the client, the retries and the tag helpers of amazon.aws.

Its ec2_instance module would not do. That takes no idempotency token, waits minutes for capacity, and cannot be called
once ansible-playbook has gone.
"""

from __future__ import annotations

import hashlib
import os
import time
from datetime import datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Sequence

from ...module_utils.errors import FleetclockError
from ...module_utils.system.process import run_program
from ..collection import require_library
from . import expiry
from .plan import LaunchSettings
from .provider import Cell, Owned, Tags, Variables

_LAUNCH, _RUN, _EXPIRES = "fleetclock:launch", "fleetclock:run", "fleetclock:expires"
_NOT_ENDED = ["pending", "running", "stopping", "stopped"]
# What has just been made can be unknown to the next call for a while.
_NOT_YET_KNOWN = ["InvalidKeyPair.NotFound", "InvalidInstanceID.NotFound"]
_PENDING_SECONDS, _POLL_SECONDS = 900, 10
_ADVICE = {
    "NoCredentialsError": "Set AWS_PROFILE or the keys, or for this machine's role, AWS_EC2_METADATA_DISABLED=false.",
    "NoRegionError": "Set timer_launch_region.",
    "UnauthorizedOperation": "docs/launch.md has the IAM policy.",
    "InvalidAMIID.NotFound": "Check the image's id, and timer_launch_region.",
    "InvalidSubnetID.NotFound": "Check timer_launch_subnet and timer_launch_region.",
}


class Refused(FleetclockError):
    """A call has failed for good."""

    def __init__(self, doing: str, error: Exception) -> None:
        self.code = getattr(error, "response", {}).get("Error", {}).get("Code") or type(error).__name__
        super().__init__(f"{doing}: {str(error).rstrip('.')}. {_ADVICE.get(self.code, '')}".strip())


class Ec2:
    takes_turns = False

    def __init__(self, settings: LaunchSettings, work: Path) -> None:
        self.made: list[Owned] = []
        self._settings, self._work = settings, work
        self._images: dict[str, Any] = {}
        self._subnet: Any = None
        require_library("boto3")
        errors = require_library("botocore.exceptions")
        self._errors = (errors.BotoCoreError, errors.ClientError)
        self._tagging = _amazon("tagging")
        retry = _amazon("retries").AWSRetry
        self._patiently = retry.jittered_backoff(retries=8, delay=1, catch_extra_error_codes=_NOT_YET_KNOWN)
        _avoid_metadata_addresses()
        try:
            self._client = _amazon("botocore").boto3_inventory_conn(
                conn_type="client",
                resource="ec2",
                region=settings.region or os.environ.get("AWS_REGION") or None,
                endpoint=os.environ.get("AWS_URL") or None,
                config=require_library("botocore.config").Config(connect_timeout=10, retries={"mode": "standard"}),
            )
        except (*self._errors, ValueError) as error:
            raise Refused("Cannot use EC2", error) from error

    def image_in(self, artifact: str, files: Sequence[str]) -> str:
        region = self._client.meta.region_name
        for copy in artifact.split(","):
            if copy.startswith(f"{region}:"):
                return copy.partition(":")[2]
        raise FleetclockError(f"Packer built {artifact}, which is no AMI in {region}. Check timer_launch_region.")

    def obstacle(self, cell: Cell) -> str | None:
        architecture, zone = self._image(cell.image)["Architecture"], self._placement()["AvailabilityZone"]
        of_type = {"Name": "instance-type", "Values": [cell.instance_type]}
        offers = self._list(
            "describe_instance_type_offerings",
            "InstanceTypeOfferings[]",
            LocationType="availability-zone",
            Filters=[of_type, {"Name": "location", "Values": [zone]}],
        )
        if not offers:
            return f"{zone} does not offer {cell.instance_type}. Check its name, or use a subnet in another zone."
        runs = self._list(
            "describe_instance_types", "InstanceTypes[].ProcessorInfo.SupportedArchitectures[]", Filters=[of_type]
        )
        if architecture not in runs:
            return f"{cell.image} is for {architecture}, and {cell.instance_type} runs {' or '.join(runs)}."
        return None

    def launch(self, cell: Cell, names: Sequence[str], tags: Tags) -> list[str]:
        self._make_key(tags)
        answer = self._call(
            "run_instances",
            # A request that is sent again launches nothing more. The token is also the proof of whose an instance is.
            ClientToken=f"{_name(tags)}-{hashlib.sha256(names[0].encode()).hexdigest()[:16]}",
            ImageId=cell.image,
            InstanceType=cell.instance_type,
            MinCount=len(names),
            MaxCount=len(names),
            KeyName=_name(tags),
            UserData=expiry.script(tags.expires),
            InstanceInitiatedShutdownBehavior="terminate",
            MetadataOptions={"HttpEndpoint": "enabled", "HttpTokens": "required"},
            NetworkInterfaces=[self._interface()],
            BlockDeviceMappings=_volumes(self._image(cell.image)),
            TagSpecifications=self._tags_for(["instance", "volume", "network-interface"], tags),
        )
        ids = [str(instance["InstanceId"]) for instance in answer["Instances"]]
        self.made += [Owned("instance", instance_id, tags) for instance_id in ids]
        return ids

    def connection(self, instance_id: str) -> Variables:
        field = "PublicIpAddress" if self._settings.public_address else "PrivateIpAddress"
        deadline = time.monotonic() + _PENDING_SECONDS
        while time.monotonic() < deadline:
            for instance in self._list("describe_instances", "Reservations[].Instances[]", InstanceIds=[instance_id]):
                state = instance["State"]["Name"]
                if state == "running" and instance.get(field):
                    return self._login(instance[field])
                if state not in ("pending", "running"):
                    why = instance.get("StateReason", {}).get("Message") or "EC2 gives no reason"
                    raise FleetclockError(f"{instance_id} is {state}: {why}.")
            time.sleep(_POLL_SECONDS)
        raise FleetclockError(f"{instance_id} was not running with an address after {_PENDING_SECONDS} s.")

    def proof(self, instance_id: str) -> str:
        # Nitro's firmware gives the id. On Xen, only cloud-init knows it.
        return f"grep -qsxF {instance_id} /sys/class/dmi/id/board_asset_tag /var/lib/cloud/data/instance-id"

    def owned(self) -> list[Owned]:
        filters = [{"Name": "tag-key", "Values": [_LAUNCH]}, {"Name": "instance-state-name", "Values": _NOT_ENDED}]
        found = []
        for instance in self._list("describe_instances", "Reservations[].Instances[]", Filters=filters, MaxResults=500):
            tags = self._tags_of(instance)
            # Tags get copied, as by the console's "Launch more like this". A token cannot be added later.
            if tags and instance.get("ClientToken", "").startswith(f"{_name(tags)}-"):
                found.append(Owned("instance", instance["InstanceId"], tags))
        for key in self._call("describe_key_pairs")["KeyPairs"]:
            tags = self._tags_of(key)
            if tags and key["KeyName"] == _name(tags):
                found.append(Owned("key", key["KeyName"], tags))
        return found

    def remove(self, thing: Owned) -> None:
        if thing.kind == "key":
            self._call("delete_key_pair", KeyName=thing.id)
        else:
            # One at a time, since one bad id fails a whole request.
            self._call("terminate_instances", InstanceIds=[thing.id])

    def _image(self, image: str) -> Any:
        if image not in self._images:
            found = self._list("describe_images", "Images[]", ImageIds=[image])
            if not found or found[0]["State"] != "available":
                raise FleetclockError(f"{image} is not available. {_ADVICE['InvalidAMIID.NotFound']}")
            self._images[image] = found[0]
        return self._images[image]

    def _placement(self) -> Any:
        if not self._settings.subnet:
            raise FleetclockError("Set timer_launch_subnet to a subnet that the controller can reach.")
        if self._subnet is None:
            [self._subnet] = self._list("describe_subnets", "Subnets[]", SubnetIds=[self._settings.subnet])
        return self._subnet

    def _interface(self) -> dict[str, object]:
        """Overrides the subnet, which may hand out public addresses of either kind."""
        interface: dict[str, object] = {
            "DeviceIndex": 0,
            "SubnetId": self._settings.subnet,
            "AssociatePublicIpAddress": self._settings.public_address,
            "DeleteOnTermination": True,
        }
        if self._placement().get("AssignIpv6AddressOnCreation"):
            interface["Ipv6AddressCount"] = 0
        if self._settings.security_groups:
            interface["Groups"] = self._settings.security_groups
        return interface

    def _make_key(self, tags: Tags) -> None:
        key, private = Owned("key", _name(tags), tags), self._work / "key"
        if key in self.made:
            return
        if not private.exists():
            run_program(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", key.id, "-f", private], seconds=60)
        try:
            self._call(
                "import_key_pair",
                KeyName=key.id,
                PublicKeyMaterial=private.with_suffix(".pub").read_bytes(),
                TagSpecifications=self._tags_for(["key-pair"], tags),
            )
        except Refused as error:
            # This call takes no token, so a request that is sent again finds its own key.
            if error.code != "InvalidKeyPair.Duplicate":
                raise
        self.made.append(key)

    def _login(self, address: str) -> Variables:
        # A new instance's host key cannot be known, and its address may have been another's.
        options = f"-o StrictHostKeyChecking=accept-new -o 'UserKnownHostsFile=\"{self._work}/known_hosts\"'"
        return {
            "ansible_host": address,
            "ansible_user": "ec2-user",
            "ansible_ssh_private_key_file": str(self._work / "key"),
            "ansible_ssh_common_args": f"{options} -o IdentitiesOnly=yes",
        }

    def _tags_for(self, kinds: list[str], tags: Tags) -> Any:
        values = {"Name": _name(tags), _LAUNCH: tags.launch, _RUN: tags.run, _EXPIRES: expiry.as_text(tags.expires)}
        return self._tagging.boto3_tag_specifications(values, kinds)

    def _tags_of(self, resource: Any) -> Tags | None:
        values = self._tagging.boto3_tag_list_to_ansible_dict(resource.get("Tags", []))
        try:
            expires = datetime.strptime(values[_EXPIRES], "%Y-%m-%dT%H:%M:%S%z")
            return Tags(values[_LAUNCH], values[_RUN], int(expires.timestamp()))
        except (KeyError, ValueError):
            return None

    def _call(self, operation: str, **request: object) -> Any:
        return self._send(lambda: getattr(self._client, operation)(**request))

    def _list(self, operation: str, path: str, **request: object) -> list[Any]:
        """What the JMESPath finds in all pages of the answer."""
        pages = self._client.get_paginator(operation).paginate(**request)
        return [item for item in self._send(lambda: list(pages.search(path))) if item is not None]

    def _send(self, request: Any) -> Any:
        try:
            return self._patiently(request)()
        except self._errors as error:
            raise Refused("EC2", error) from error


def _name(tags: Tags) -> str:
    return f"fleetclock-{tags.launch}"


def _volumes(image: Any) -> list[dict[str, object]]:
    """Overrides the image, which may ask for its volumes to outlive an instance."""
    volumes = []
    for device in image["BlockDeviceMappings"]:
        if "Ebs" in device:
            disk = {"VolumeSize": device["Ebs"]["VolumeSize"], "DeleteOnTermination": True}
            volumes.append({"DeviceName": device["DeviceName"], "Ebs": disk})
    return volumes


def _avoid_metadata_addresses() -> None:
    """Takes credentials from the environment or from files, unless the operator has allowed more."""
    if os.environ.get("AWS_EC2_METADATA_DISABLED", "").lower() != "false":
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        for name in ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"):
            os.environ.pop(name, None)


def _amazon(name: str) -> ModuleType:
    try:
        return import_module(f"ansible_collections.amazon.aws.plugins.module_utils.{name}")
    except ImportError as error:
        raise FleetclockError(
            "EC2 needs the collection amazon.aws. Install it with: ansible-galaxy collection install amazon.aws"
        ) from error
