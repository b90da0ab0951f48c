"""A real API server on loopback takes the manifest. Its container runs in tests/lab/matrix/test_grub_verdict.py."""

import re
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import urllib3

from tests.support.conda import conda_package
from tests.support.fake_hosts import wait_until
from tests.support.sshd import free_port
from tests.support.watch import manifest

pytestmark = pytest.mark.slow
TOKEN = "for-this-test"


@contextmanager
def started(command, log):
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Posts an object, or gets a path."""
    folder, port = tmp_path_factory.mktemp("kubernetes"), free_port()
    store, peer = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True, capture_output=True)
    (folder / "tokens").write_text(f"{TOKEN},admin,1,system:masters\n")
    etcd = [conda_package("etcd") / "bin/etcd", f"--data-dir={folder}/etcd", f"--listen-peer-urls={peer}"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    server = [conda_package("kubernetes-server") / "bin/kube-apiserver", f"--etcd-servers={store}"]
    server += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"]
    server += ["--endpoint-reconciler-type=none", f"--cert-dir={folder}", f"--token-auth-file={folder}/tokens"]
    server += [f"--service-account-{name}-file={folder}/key" for name in ("key", "signing-key")]
    # No controller runs, which would make each namespace's account.
    server += ["--service-account-issuer=test", "--disable-admission-plugins=ServiceAccount"]
    pool = urllib3.PoolManager(ca_certs=folder / "apiserver.crt", headers={"Authorization": f"Bearer {TOKEN}"})

    def ask(path, body=None):
        url = f"https://127.0.0.1:{port}/{path}?fieldValidation=Strict"
        return pool.request("POST" if body else "GET", url, json=body, retries=False, timeout=60)

    def is_ready():
        try:
            return ask("readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    with ExitStack() as servers:
        servers.enter_context(started(etcd, folder / "etcd.log"))
        servers.enter_context(started(server, folder / "server.log"))
        wait_until(is_ready, 180, 0.5)
        yield ask


def pod_of(daemon_set):
    return {"metadata": {"name": "watch"}, "spec": daemon_set["spec"]["template"]["spec"]}


def test_the_manifest_and_its_pod_are_admitted_and_a_misspelt_field_is_not(api):
    namespace, daemon_set = manifest()
    name = daemon_set["metadata"]["namespace"]
    daemon_sets = f"apis/apps/v1/namespaces/{name}/daemonsets"

    answers = [
        api("api/v1/namespaces", namespace),
        api(daemon_sets, daemon_set),
        api(f"api/v1/namespaces/{name}/pods", pod_of(daemon_set)),
    ]

    assert [(answer.status, answer.headers.get("Warning")) for answer in answers] == [(201, None)] * 3
    daemon_set["spec"]["template"]["spec"]["toleration"] = []
    assert "unknown field" in api(daemon_sets, daemon_set).json()["message"]


def test_the_strictest_policy_objects_only_to_the_folder_the_capability_and_root(api):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    assert api("api/v1/namespaces", {"metadata": {"name": "strict", "labels": labels}}).status == 201

    refusal = api("api/v1/namespaces/strict/pods", pod_of(manifest()[1])).json()["message"]

    objections = re.sub(r" \(.*?\)", "", refusal.rpartition('latest": ')[2]).split(", ")
    assert objections == ["unrestricted capabilities", "restricted volume types", "runAsNonRoot != true", "runAsUser=0"]
    assert 'must not include "SYSLOG" in' in refusal
