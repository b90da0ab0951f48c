"""Runs the DaemonSet's container on a guest with Debian's runc, as a kubelet would set it up from the manifest."""

import json
import shutil

from tests.support.lab import send, send_package
from tests.support.watch import manifest

RUNC = "/opt/runc/usr/sbin/runc"
_BUNDLE = "/run/pod"
# CRI-O's and podman's RuntimeDefault.
_PROFILE_PACKAGE = "golang-github-containers-common"


def unpack(guest, program, scratch):
    """Makes the image's tree: a shell, and the program."""
    for package in ("runc", _PROFILE_PACKAGE):
        send_package(guest, package, scratch)
    guest.run(f"mkdir -p /opt/image/bin {_BUNDLE}")
    send(guest, program, "/opt/image/watch")
    send(guest, shutil.which("busybox"), "/opt/image/bin/busybox")
    guest.run(f"chroot /opt/image /bin/busybox --install -s /bin && cd {_BUNDLE} && {RUNC} spec")


def start(guest, name, without=()):
    """Starts the container, less the capabilities in `without`."""
    pod = manifest()[1]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    security = container["securityContext"]
    assert security["capabilities"]["drop"] == ["ALL"] and security["seccompProfile"] == {"type": "RuntimeDefault"}
    capabilities = [f"CAP_{each}" for each in security["capabilities"]["add"] if each not in without]
    # runc's own defaults give new namespaces, a /dev without kmsg, and a read-only /sys.
    spec = json.loads(guest.run(f"cat {_BUNDLE}/config.json").stdout)
    spec["root"] = {"path": "/opt/image", "readonly": security["readOnlyRootFilesystem"]}
    spec["process"].update(
        terminal=False,
        args=container["command"],
        user={"uid": security["runAsUser"], "gid": 0},
        noNewPrivileges=not security["allowPrivilegeEscalation"],
        capabilities=dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
    )
    spec["linux"]["resources"]["memory"] = {"limit": int(container["resources"]["limits"]["memory"][:-2]) * 2**20}
    spec["linux"]["seccomp"] = _seccomp(guest)
    sources = {volume["name"]: _source(volume, name) for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        options = ["rbind", "ro" if mount.get("readOnly") else "rw"]
        spec["mounts"].append({"destination": mount["mountPath"], "source": sources[mount["name"]], "options": options})
    folder = f"{_BUNDLE}/{name}"
    guest.run(f"mkdir -p {folder} {' '.join(sources.values())}; cat >{folder}/config.json", stdin=json.dumps(spec))
    guest.run(f"cd {folder}; {RUNC} run --detach {name} </dev/null >log 2>&1 || {{ cat log; false; }}")


def _source(volume, pod_name):
    return volume["hostPath"]["path"] if "hostPath" in volume else f"{_BUNDLE}/{pod_name}/{volume['name']}"


def _seccomp(guest):
    """The calls that the profile allows on x86-64 to a container with no capability."""
    profile = json.loads(guest.run(f"cat /opt/{_PROFILE_PACKAGE}/usr/share/containers/seccomp.json").stdout)
    allowed = []
    for rule in profile["syscalls"]:
        needs = rule.get("includes") or {}
        if rule["action"] == "SCMP_ACT_ALLOW" and not needs.get("caps") and "amd64" in needs.get("arches", ["amd64"]):
            allowed.append({"names": rule["names"], "action": rule["action"], "args": rule.get("args") or []})
    return {"defaultAction": profile["defaultAction"], "syscalls": allowed}
