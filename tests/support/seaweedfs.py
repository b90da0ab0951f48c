"""A real S3-compatible server on loopback, with dummy credentials."""

import contextlib
import json
import subprocess
import time

import botocore.config
import botocore.exceptions
import botocore.session

from tests.support.conda import conda_package
from tests.support.sshd import free_port

KEY, SECRET, BUCKET = "dummy-key", "dummy-secret-value", "fleet"
AWS_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@contextlib.contextmanager
def running_seaweedfs(folder):
    """Yields the endpoint, once BUCKET takes objects."""
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    flags = {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 40,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        **ports,
    }
    command = [
        conda_package("seaweedfs") / "bin/weed",
        "server",
        *(f"-{name}={value}" for name, value in flags.items()),
    ]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        _make_bucket(endpoint, folder / "log")
        yield endpoint
    finally:
        server.kill()
        server.wait()


def _make_bucket(endpoint, log):
    config = botocore.config.Config(retries={"max_attempts": 0}, defaults_mode="legacy")
    client = botocore.session.get_session().create_client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id=KEY, aws_secret_access_key=SECRET, config=config
    )
    deadline = time.monotonic() + 120
    while True:
        try:
            with contextlib.suppress(client.exceptions.BucketAlreadyExists, client.exceptions.BucketAlreadyOwnedByYou):
                client.create_bucket(Bucket=BUCKET)
            client.put_object(Bucket=BUCKET, Key="ready", Body=b"x")
            return
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            assert time.monotonic() < deadline, log.read_text()[-2000:]
            time.sleep(0.5)
