"""Variables that give a host on this machine's kernel another userland."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.support.conda import conda_package
from tests.support.sshd import OWN_MOUNTS, script, shell_in_namespace

NO_PYTHON = {"ansible_python_interpreter": "/nowhere/python3"}
DEFAULT_FOLDER = {"timer_bench_work_dir": "~/.cache/fleetclock"}


def without_python(folder):
    pythons = {path.resolve() for place in ("/usr/bin", "/usr/local/bin") for path in Path(place).glob("python*")}
    hidden = " && ".join(f"mount --bind /dev/null {path}" for path in pythons)
    return {**shell_in_namespace(folder / "no-python", hidden), **NO_PYTHON}


def busybox_and_musl(root, mounts="true"):
    """Nothing else is there: no glibc, no coreutils, no Python."""
    for name in ("bin", "lib", "etc", "proc", "sys", "dev", "home", "tmp", "var/tmp", "var/cache", "run"):
        (root / name).mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), root / "bin")
    for applet in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    shutil.copy(f"/lib/ld-musl-{os.uname().machine}.so.1", root / "lib")
    (root / "etc/os-release").write_text("ID=alpine\n")
    kernel = " && ".join(f"mount --rbind /{name} {root}/{name}" for name in ("proc", "sys", "dev"))
    inside = f'cd {root} && {kernel} && {mounts} && exec env -i HOME=/home PATH=/bin /usr/sbin/chroot . /bin/sh "$@"'
    shell = script(root.with_suffix(".sh"), f"exec {OWN_MOUNTS} sh -c '{inside}' sh \"$@\"")
    return {"ansible_shell_executable": shell, **NO_PYTHON, **DEFAULT_FOLDER}


def with_python_3_6_alone(folder):
    return {**without_python(folder), "ansible_python_interpreter": conda_package("python=3.6") / "bin/python"}
